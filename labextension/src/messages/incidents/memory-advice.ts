import type { IAction } from '../../actions';
import { locate, placeOfEvent } from '../../cells/find';
import { runAgain } from '../../cells/reveal';
import { shapeOf } from '../../cells/source';
import { findKernel } from '../../model/inspectable';
import { MIB } from '../../text/format';
import { nameOf } from '../../text/names';
import type { KernelUsage, ResourceEvent } from '../../tokens';
import type { IScene, IWords } from '../message';

export type CellEvent = Extract<ResourceEvent, { cell: unknown }>;

export interface IAdvice {
  sentence: string;
  actions: IAction[];
  options?: IWords['options'];
}

const NOTABLE = 50 * MIB;
/** A request of less than this is a step of something larger, whose size nobody knows. */
const LARGE_REQUEST_SHARE = 1 / 3;

/** The first cause that fits what is known gives the advice. */
export function adviseOnMemory(event: CellEvent, scene: IScene): IAdvice {
  const advice = roomMade(event, scene) ?? otherNotebook(event, scene) ?? ownCause(event, scene);
  if (!wasStopped(event) || hasRoomNow(event, scene)) {
    return advice;
  }
  // Unless its code has been changed, the cell would most likely be stopped again.
  const source = cellOf(event, scene)?.cell?.model.sharedModel.getSource();
  const again = tryAgain(event, scene);
  if (source !== undefined && shapeOf(source) !== event.cell?.source_shape) {
    return { ...advice, actions: [...again, ...advice.actions] };
  }
  const text = scene.words.trans.__('Running the cell again first frees what the error holds.');
  return { ...advice, options: again.map(action => ({ text, action })) };
}

/** What the cell had taken by the time of the event. */
function taken({ cell, last_memory: last }: CellEvent): number {
  return Math.max((last ?? 0) - (cell?.memory_before ?? last ?? 0), 0);
}

/** The one large request that did not fit, or 0 if the cell grew in steps. */
export function largeRequest(event: CellEvent): number {
  const isLarge = event.type === 'allocation_refused' && event.rule === 'request_too_large';
  return isLarge && event.requested > taken(event) * LARGE_REQUEST_SHARE ? event.requested : 0;
}

/** A cell that grew in steps may never stop, so only clearly more room than it had is worth a try. */
function needed(event: CellEvent): number {
  const request = largeRequest(event);
  return request ? taken(event) + request + 32 * MIB : taken(event) * 1.5 + 4 * NOTABLE;
}

/** What a new run could have. What the stopped one made is freed first, or is replaced by it. */
function roomForIt(event: CellEvent, scene: IScene): number {
  const held = findKernel(scene, event.kernel_id)?.memory ?? 0;
  const made = Math.min(Math.max(held - (event.cell?.memory_before ?? held), 0), taken(event));
  return (scene.usage.memory.available ?? 0) + made;
}

/** What is free must have grown, or the same would happen again. */
export function hasRoomNow(event: CellEvent, scene: IScene): boolean {
  const isKnown = typeof event.cell?.memory_before === 'number';
  return wasStopped(event) && isKnown && roomForIt(event, scene) > needed(event);
}

function wasStopped({ type }: CellEvent): boolean {
  return type === 'allocation_refused' || type === 'kernel_interrupted';
}

function cellOf(event: CellEvent, scene: IScene): ReturnType<typeof locate> {
  const place = { kernelId: event.kernel_id ?? '', paths: event.paths, ...placeOfEvent(event) };
  return locate(place, scene);
}

/** The error's traceback holds what the cell had made, so that is freed first. */
export function tryAgain(event: CellEvent, scene: IScene): IAction[] {
  const { actions, api, words } = scene;
  const { panel, cell } = cellOf(event, scene) ?? {};
  const act = async () => {
    // A kernel that is busy or of another kind cannot free it, and may still run the cell.
    await api.free(event.kernel_id ?? '', { leftovers: ['traceback'] }).catch(() => undefined);
    await runAgain(panel!, cell!);
  };
  return cell ? [actions.action('run-again', words.trans.__('Run again'), act)] : [];
}

function roomMade(event: CellEvent, scene: IScene): IAdvice | null {
  const { trans, format } = scene.words;
  const room = format.bytes(roomForIt(event, scene));
  const sentence = trans.__('It can have %1 now, so run the cell again.', room);
  return hasRoomNow(event, scene) ? { sentence, actions: tryAgain(event, scene) } : null;
}

/** An idle notebook is the cause only if the cell would have had room without it. */
function otherNotebook(event: CellEvent, { usage, actions, words }: IScene): IAdvice | null {
  const { trans, format } = words;
  const freed = (kernel: KernelUsage) => (kernel.memory ?? 0) - (kernel.detached_memory ?? 0);
  const had = taken(event) + (event.memory.available ?? 0);
  // Nobody knows how much a cell that grew in steps would have needed.
  const least = largeRequest(event) ? NOTABLE * 2 : Math.max(had / 2, NOTABLE * 2);
  const [holder] = usage.kernels
    .filter(
      ({ id, active, remote, paths }) =>
        id !== event.kernel_id && !active && !remote && paths.length,
    )
    .filter(kernel => freed(kernel) > Math.max(needed(event) - had, least))
    .sort((a, b) => freed(b) - freed(a));
  if (!holder || isRunawayMerge(event)) {
    return null;
  }
  const name = nameOf(holder.paths, words);
  const idle = usage.time - (holder.idle_since ?? usage.time);
  const facts = [name, format.bytes(holder.memory), format.roughly(idle)];
  return {
    sentence:
      idle < 60
        ? trans.__('%1 holds %2 and is idle.', ...facts)
        : trans.__('%1 holds %2 and has been idle for %3.', ...facts),
    actions: [
      ...actions.suspend(holder.id, name),
      { ...actions.shutDown(holder.id), label: trans.__('Shut down %1', name) },
      ...actions.freeMemory(holder.id, name),
    ],
  };
}

function ownCause(event: CellEvent, scene: IScene): IAdvice {
  const held = findKernel(scene, event.kernel_id)?.memory ?? 0;
  const isAlive = event.type !== 'kernel_died';
  const holdsMuch = isAlive && held > Math.max((event.limit ?? Infinity) / 4, NOTABLE * 4);
  const isHopeless = largeRequest(event) > (event.limit ?? Infinity);
  return {
    sentence: causeInWords(event, scene),
    actions: holdsMuch && !isHopeless ? scene.actions.freeMemory(event.kernel_id ?? '') : [],
  };
}

function isRunawayMerge(event: CellEvent): boolean {
  const { call, memory_before: before } = event.cell ?? {};
  return (
    /\.(merge|join)$/.test(call ?? '') && taken(event) + largeRequest(event) > (before ?? 0) * 2
  );
}

export function causeInWords(event: CellEvent, { words: { trans, format } }: IScene): string {
  const { cell } = event;
  const [grown, request, limit] = [taken(event), largeRequest(event), event.limit ?? Infinity];
  const before = cell?.memory_before ?? 0;
  if (
    cell &&
    cell.worker_count > 1 &&
    cell.worker_memory > Math.max(grown / 2, before / 2, NOTABLE)
  ) {
    const each = format.bytes(cell.worker_memory / cell.worker_count);
    return trans.__('%1 workers each held %2 or more, so use fewer.', cell.worker_count, each);
  }
  if (cell && cell.printed > Math.max(grown / 4, NOTABLE / 2)) {
    return trans.__('It printed %1, so print less.', format.bytes(cell.printed));
  }
  if (isRunawayMerge(event)) {
    return request
      ? trans.__('A merge grows this much when its key repeats in both tables.')
      : trans.__('A merge grows very large when its key repeats in both tables.');
  }
  if (request > limit) {
    return trans.__('That is more than your whole limit, so work in parts.');
  }
  if (
    before > Math.max(grown + request, limit / 4) ||
    (request && grown + request < limit * 0.8 && before > limit / 4)
  ) {
    return trans.__('The notebook already held %1, so free some first.', format.bytes(before));
  }
  if (!cell || request || grown < NOTABLE) {
    return trans.__('Work on less data at a time.');
  }
  const growth = [format.bytes(grown), format.duration(Math.max(cell.seconds, 0.1)), cell.call];
  return cell.call && cell.line_age === 0 && /read|load/.test(cell.call)
    ? trans.__('%3 took %1 in %2, so read fewer rows or columns.', ...growth)
    : trans.__('Memory grew by %1 in %2, so keep less data.', ...growth);
}
