import { type Format, GIB, MIB } from '../text/format';
import { briefName } from '../text/names';
import type { Words } from '../text/words';
import type { Consumer, History, Level, MemoryUsage, Usage } from '../tokens';
import type { Column, IChart, ILine, IStatusItem } from './resource';

const SEVERITY = { ok: 0, warning: 1, critical: 2 };

/** Linux moves a little to swap even while memory is plentiful, and that is of no interest. */
export function notableSwap({ swap }: { swap: number | null }): number | null {
  return swap !== null && swap >= 32 * MIB ? swap : null;
}

/** An admin can make warnings come early, so a level alone does not show that memory is short. */
export function isShort(memory: Pick<MemoryUsage, 'used' | 'available' | 'level'>): boolean {
  const { used, available, level } = memory;
  if (used === null || available === null) {
    return level !== 'ok';
  }
  return level === 'ok' ? available <= used / 4 : available <= Math.max(used / 3, 160 * MIB);
}

export function byUrgency(a: { level: Level }, b: { level: Level }): number {
  return SEVERITY[b.level] - SEVERITY[a.level];
}

/** A status item that repeats a line of the panel, while that line matters. */
export function itemOf({ key, name, level, figures, matters }: ILine): IStatusItem | null {
  return matters ? { key, label: name, level, figures: [{ text: figures }] } : null;
}

/** `1.6 / 2 GiB`, for the status bar. */
export function sizeFigure(
  used: number | null,
  limit: number | null,
  format: Format,
): IStatusItem['figures'][0] {
  const text = format.bytesOf(used, limit);
  const width = format.bytesOf(limit, limit).used.length;
  return { text: text.used, width, suffix: ` / ${text.limit}` };
}

export function holds(consumer: Consumer, size: number | null, words: Words): string {
  const name = briefName(consumer, words);
  return size === null ? '' : words.trans.__('%1 holds %2.', name, words.format.bytes(size));
}

export function usingTheMost(consumer: Consumer | null, words: Words): string | null {
  const { trans } = words;
  return consumer?.kind === 'other'
    ? trans.__('Other programs are using the most.')
    : consumer && trans.__('%1 is using the most.', briefName(consumer, words));
}

export function unlessSame(consumer: Consumer | null, other: Consumer | null): Consumer | null {
  const fields = ['kind', 'kernel_id', 'terminal', 'pid'] as const;
  return fields.every(field => consumer?.[field] === other?.[field]) ? null : consumer;
}

export function column(history: History, name: string): Column {
  return history[name] ?? history.time.map(() => null);
}

/** The parts of a chart that draws one column of the history. */
export function oneLine(history: History, id: string, title: string): Omit<IChart, 'text'> {
  return { id, title, lines: [{ label: title, values: column(history, id) }] };
}

export function inBytes(format: Format): Pick<IChart, 'text' | 'unit'> {
  return { text: value => format.bytes(value), unit: top => (top < GIB ? MIB : GIB) };
}

export function highest(...columns: (Column | undefined)[]): number | null {
  const known = columns.flatMap(values => values ?? []).filter(value => value !== null);
  return known.length ? known.reduce((a, b) => Math.max(a, b)) : null;
}

export function peakOf(chart: IChart): number | null {
  return highest(chart.peaks, ...chart.lines.map(line => line.values));
}

/** Whether a `ulimit` on one process's memory has less room left than the memory itself. */
export function comesBeforeMemory(
  { resource, used, limit }: Usage['process_limits'][number],
  memory: Usage['memory'] | undefined,
): boolean {
  const isMemory = resource === 'address_space' || resource === 'data';
  return isMemory && limit - (used ?? 0) < (memory?.available ?? 0);
}
