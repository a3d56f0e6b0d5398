import { isPauseOf } from '../model/guard';
import { worksInBackground } from '../model/inspectable';
import { notableSwap } from '../resources/helpers';
import { consumerName } from '../text/names';
import type { Words } from '../text/words';
import type { ConsumerRow, KernelUsage, Usage } from '../tokens';

/** One line of the table. */
export interface IRow {
  consumer: ConsumerRow;
  name: string;
  status: string;
  /** It has ended, and stays only so that the rows below it do not move under the pointer. */
  gone?: boolean;
}

const CULL_NOTICE_SECONDS = 1800;

type KernelIds = ReadonlySet<string | undefined>;

export type SortKey = 'name' | 'memory' | 'cpu';

export interface ISort {
  key: SortKey;
  descending: boolean;
}

/** `openHere` has the IDs of the kernels that this page has open. */
export function describeRows(
  consumers: ConsumerRow[],
  usage: Usage,
  words: Words,
  openHere: KernelIds = new Set(),
): IRow[] {
  const kernels = new Map(usage.kernels.map(kernel => [kernel.id, kernel]));
  return consumers.map(consumer => ({
    consumer,
    name: rowName(consumer, words),
    status: withOtherMemory(
      status(consumer, kernels.get(consumer.kernel_id ?? ''), usage, words, openHere),
      consumer,
      words,
    ),
  }));
}

/** "Other" stays last: it is a remainder, and there is nothing to do about it. */
export function sortRows(rows: IRow[], { key, descending }: ISort): IRow[] {
  const compare = (a: IRow, b: IRow) =>
    key === 'name'
      ? a.name.localeCompare(b.name, undefined, { numeric: true })
      : (a.consumer[key] ?? -1) - (b.consumer[key] ?? -1);
  const isOther = (row: IRow) => Number(row.consumer.kind === 'other');
  return [...rows].sort((a, b) => isOther(a) - isOther(b) || compare(a, b) * (descending ? -1 : 1));
}

/** Keeps the order that is on screen: items that have gone stay, and new ones come last. */
export function keepOrder<T extends { gone?: boolean }>(
  shown: T[],
  fresh: T[],
  id: (item: T) => unknown,
): T[] {
  const unplaced = new Map(fresh.map(item => [id(item), item]));
  const placed = shown.map(item => {
    const now = unplaced.get(id(item));
    unplaced.delete(id(item));
    return now ?? { ...item, gone: true };
  });
  return [...placed, ...unplaced.values()];
}

/** Puts what the Memory column leaves out, which is swap and GPU memory, before a row's status. */
export function withOtherMemory(
  text: string,
  { gpu_memory: onGpu, swap = null }: { gpu_memory: number | null; swap?: number | null },
  { trans, format }: Words,
): string {
  return [
    notableSwap({ swap }) && trans.__('%1 more on disk (swap)', format.bytes(swap)),
    onGpu && trans.__('GPU %1', format.bytes(onGpu)),
    text,
  ]
    .filter(Boolean)
    .join(', ');
}

export function isIdleWithNoTab(kernel: KernelUsage, openHere: KernelIds): boolean {
  return !kernel.active && hasNoTab(kernel, openHere);
}

/** Some server extensions keep `connections` at 0, so a notebook open here always counts. */
function hasNoTab({ id, remote, connections }: KernelUsage, openHere: KernelIds): boolean {
  return !remote && connections === 0 && !openHere.has(id);
}

function rowName(consumer: ConsumerRow, words: Words): string {
  if (consumer.kind !== 'background') {
    return consumerName(consumer, words);
  }
  return consumer.pid === null
    ? words.trans._n('%1 more process', '%1 more processes', consumer.process_count)
    : (consumer.program ?? consumer.name ?? '');
}

function status(
  consumer: ConsumerRow,
  kernel: KernelUsage | undefined,
  usage: Usage,
  words: Words,
  openHere: KernelIds,
): string {
  const { trans } = words;
  const pause = usage.guard.paused.find(each => isPauseOf(each, consumer));
  if (pause && consumer.kind !== 'kernel') {
    return consumer.kind === 'terminal'
      ? trans.__('%1, paused', pause.program)
      : trans.__('paused');
  }
  switch (consumer.kind) {
    case 'kernel':
      return kernel ? kernelStatus(kernel, usage.time, words, openHere) : '';
    case 'terminal':
      return consumer.process_count > 1 ? (consumer.program ?? '') : trans.__('idle');
    case 'background':
      if (consumer.terminal !== null) {
        return trans.__('background, from %1', trans.__('Terminal %1', consumer.terminal));
      }
      return consumer.paths.length
        ? trans.__('background, from %1', words.kernel({ paths: consumer.paths, name: '' }))
        : trans.__('background');
    case 'server':
      return '';
    case 'shared_files':
      return trans.__('in /dev/shm or another folder that is kept in memory');
    case 'other':
      return trans.__('the operating system, and other programs under this limit');
  }
}

function kernelStatus(kernel: KernelUsage, now: number, words: Words, openHere: KernelIds): string {
  const { trans, format } = words;
  const parts = hasNoTab(kernel, openHere) ? [trans.__('tab closed')] : [];
  if (kernel.missing_paths.length) {
    parts.unshift(
      kernel.paths.length > 1
        ? trans.__('%1 moved or deleted', words.kernel({ paths: kernel.missing_paths, name: '' }))
        : trans.__('file moved or deleted'),
    );
  }
  const idleSeconds = now - (kernel.idle_since ?? now);
  if (kernel.remote) {
    parts.push(trans.__('remote, see above'));
  } else if (kernel.memory === null) {
    parts.push(kernel.state === 'dead' ? trans.__('dead') : trans.__('starting'));
  } else if (kernel.paused) {
    parts.push(trans.__('paused'));
  } else if (kernel.active) {
    parts.push(worksInBackground(kernel) ? trans.__('busy in the background') : trans.__('busy'));
  } else {
    parts.push(
      idleSeconds < 60 ? trans.__('idle') : trans.__('idle %1', format.roughly(idleSeconds)),
    );
  }
  if (kernel.cull_time !== null && kernel.cull_time - now <= CULL_NOTICE_SECONDS) {
    const left = kernel.cull_time - now;
    parts.push(
      left > 0 ? trans.__('shuts down in %1', format.roughly(left)) : trans.__('shuts down soon'),
    );
  }
  if (kernel.worker_count) {
    parts.push(trans._n('%1 worker', '%1 workers', kernel.worker_count));
  }
  if (kernel.program_count) {
    parts.push(trans._n('%1 program', '%1 programs', kernel.program_count));
  }
  return parts.join(', ');
}
