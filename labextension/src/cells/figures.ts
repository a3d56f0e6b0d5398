import { GIB, MIB } from '../text/format';
import type { Words } from '../text/words';
import type { History } from '../tokens';

/** One row of a kernel's history. Its peak and ceiling cover the time since `from`. */
export interface IHistoryRow {
  from: number;
  time: number;
  memory: number;
  /** The most that the kernel is known to have held. */
  peak: number;
  /** The most that it can have held. */
  ceiling: number;
  cpuSeconds: number;
  coreWaitSeconds: number;
  storageWaitSeconds: number;
  /** False for a row that holds the maxima of many samples. */
  single: boolean;
}

/** When a cell ran, when the cell before it ended, and when the next one started. */
interface ISpan {
  start: number;
  end: number;
  previousEnd: number;
  nextStart: number;
}

/** A figure is null if the samples are too few to give it. */
export interface ICellFigures {
  seconds: number;
  /** If it is not exact, the true peak may be higher. */
  peak: IFigure | null;
  /** If it is not exact, it is an estimate. */
  change: IFigure | null;
  /** The memory that the cell needs: how far the kernel is known to have risen above its start. */
  need: number | null;
  cores: number | null;
  /** The parts of its time that it waited for a core, and for a disk or swap. */
  waited: { core: number; storage: number } | null;
}

interface IFigure {
  bytes: number;
  exact: boolean;
}

/** An edge is a cell's start or end. This is the sample that best shows the kernel at one. */
interface IEdge extends IHistoryRow {
  /** How long another cell ran between the sample and the edge. */
  gap: number;
  /** How far the memory at the edge may be from the sample's. */
  error: number;
}

export const LONG_SECONDS = 2;
export const NOTABLE_BYTES = 50 * MIB;
/** The wait for storage is estimated from samples, of which a shorter cell has too few. */
const WAIT_SECONDS = 5;
const NOTABLE_WAIT = 0.3;
const NEGLIGIBLE_BYTES = 4 * MIB;
/** One core can fill new memory about this fast. */
const BYTES_PER_SECOND = 2 * GIB;
/** A sample any later than this after a cell says little about that cell. */
const LATEST_SECONDS = 2;

export function historyRows(history: History): IHistoryRow[] {
  return history.time.flatMap((time, row) => {
    const memory = history.memory_used[row] ?? null;
    const rest = {
      from: history.time[row - 1] ?? -Infinity,
      time,
      peak: history.memory_peak[row] ?? memory ?? 0,
      ceiling: history.memory_ceiling?.[row] ?? Infinity,
      cpuSeconds: history.cpu_seconds?.[row] ?? 0,
      coreWaitSeconds: history.core_wait_seconds?.[row] ?? 0,
      storageWaitSeconds: history.storage_wait_seconds?.[row] ?? 0,
      single: history.step[row] === 0,
    };
    return memory === null ? [] : [{ memory, ...rest }];
  });
}

export function cellFigures(all: IHistoryRow[], span: ISpan): ICellFigures {
  const { start, end, previousEnd } = span;
  const quietUntil = Math.min(span.nextStart, end + LATEST_SECONDS);
  const seconds = end - start;
  const samples = all.filter(row => row.single).sort((a, b) => a.time - b.time);
  const before = edgeAt(samples, start, previousEnd);
  const after = edgeAt(samples, end, quietUntil);

  // The peak of a row that overlaps another cell may have come from that cell.
  const rows = all.filter(({ from, time }) => time > start && from < end);
  const seen = rows.flatMap(({ from, time, peak, memory, single }) => {
    if (from >= previousEnd && time <= quietUntil) {
      return [peak];
    }
    return single && time <= quietUntil ? [memory] : [];
  });
  const atEdges = [before, after].map(edge => (edge ? edge.memory - edge.error : 0));
  const known = Math.max(...seen, ...atEdges);
  const ceiling = rows.some(({ time }) => time >= end)
    ? Math.max(...rows.map(row => row.ceiling))
    : Infinity;
  const peak = seen.length
    ? { bytes: known, exact: ceiling - known <= Math.max(NEGLIGIBLE_BYTES, known * 0.05) }
    : null;
  const hasCores = before && after && seconds >= 1 && before.gap + after.gap <= seconds * 0.1;
  return {
    seconds,
    peak,
    change: before && after && changeBetween(before, after),
    need: before && peak && Math.max(peak.bytes - before.memory - before.error, 0),
    cores: hasCores ? (after.cpuSeconds - before.cpuSeconds) / seconds : null,
    waited: seconds < WAIT_SECONDS ? null : waitsDuring(samples, span),
  };
}

/** A sample's shares hold for its whole interval, so only the intervals inside the cell count. */
function waitsDuring(samples: IHistoryRow[], { start, end }: ISpan): ICellFigures['waited'] {
  const inside = samples.filter(({ time }) => time >= start && time <= end);
  const [first, last] = [inside[0], inside.at(-1)];
  if (!first || !last || last.time - first.time < (end - start) / 2) {
    return null;
  }
  const share = (total: 'coreWaitSeconds' | 'storageWaitSeconds') =>
    (last[total] - first[total]) / (last.time - first.time);
  return { core: share('coreWaitSeconds'), storage: share('storageWaitSeconds') };
}

/** Picks the sample for the edge at `time`. No other cell ran between `time` and `quiet`. */
function edgeAt(samples: IHistoryRow[], time: number, quiet: number): IEdge | null {
  const earlier = samples.filter(row => row.time <= time).at(-1);
  const later = samples.find(row => row.time >= time);
  const outer = quiet <= time ? earlier : later;
  if (outer && Math.abs(outer.time - time) <= Math.abs(quiet - time)) {
    return { ...outer, gap: 0, error: 0 };
  }
  if (!earlier || !later) {
    return null;
  }
  // No sample falls between cells that run back to back, so take the nearest. Its error is bounded
  // by how much memory moved around it, and by how fast memory can move.
  const nearest = time - earlier.time < later.time - time ? earlier : later;
  const gap = Math.abs(nearest.time - time);
  const moved = Math.max(earlier.memory, later.ceiling) - Math.min(earlier.memory, later.memory);
  return { ...nearest, gap, error: Math.min(moved, gap * BYTES_PER_SECOND) };
}

function changeBetween(before: IEdge, after: IEdge): IFigure | null {
  const bytes = after.memory - before.memory;
  const error = before.error + after.error;
  const exact = error <= NEGLIGIBLE_BYTES;
  return exact || error <= Math.abs(bytes) * 0.15 ? { bytes, exact } : null;
}

export function isNotable({ seconds, change, need }: ICellFigures): boolean {
  const moved = Math.max(Math.abs(change?.bytes ?? 0), need ?? 0);
  return seconds >= LONG_SECONDS || moved >= NOTABLE_BYTES;
}

/** `swapped` says that the kernel had memory in swap, so that its wait may have been for that. */
export function describeRun(figures: ICellFigures, words: Words, swapped = false): string {
  const { seconds, peak, change, cores, waited } = figures;
  const { trans, format } = words;
  const parts = [format.duration(seconds)];
  if (peak) {
    parts.push(describePeak(peak, words));
  }
  if (change) {
    const size = Math.round(Math.abs(change.bytes) / MIB) * MIB;
    const signed = `${size === 0 ? '±' : change.bytes > 0 ? '+' : '−'}${format.bytes(size)}`;
    parts.push(change.exact ? trans.__('memory %1', signed) : trans.__('memory about %1', signed));
  }
  if (cores !== null) {
    parts.push(trans.__('%1 cores', format.cores(cores)));
  }
  // Rounding both up must not make them more than the whole.
  const rounded = (part = 0, most = 1) => Math.min(Math.round(part * 20) / 20, most);
  const core = rounded(waited?.core);
  const storage = format.percent(rounded(waited?.storage, 1 - core));
  if (waited && waited.core >= NOTABLE_WAIT) {
    parts.push(trans.__('waited %1 of the time for a core', format.percent(core)));
  }
  if (waited && waited.storage >= NOTABLE_WAIT) {
    parts.push(
      swapped
        ? trans.__('waited %1 of the time for swap or the disk', storage)
        : trans.__('waited %1 of the time for the disk', storage),
    );
  }
  return parts.join(' · ');
}

/** Describes the last run of a cell that is running again, and has taken `taken` bytes so far. */
export function describeRerun(
  last: ICellFigures,
  { available, taken }: { available: number | null; taken: number },
  words: Words,
): { text: string; warning: boolean } {
  const { trans, format } = words;
  const duration = format.duration(last.seconds);
  const text = last.peak
    ? trans.__('Last time: %1, %2.', duration, describePeak(last.peak, words))
    : trans.__('Last time: %1.', duration);
  const wanted = (last.need ?? 0) - taken;
  if (available === null || wanted <= available) {
    return { text, warning: false };
  }
  const warning = trans.__(
    'This cell may run out of memory: it is likely to need another %1, and only %2 is free. Free some memory, or use less data.',
    format.bytes(wanted),
    format.bytes(available),
  );
  return { text: `${text} ${warning}`, warning: true };
}

function describePeak({ bytes, exact }: IFigure, { trans, format }: Words): string {
  const size = format.bytes(bytes);
  return exact ? trans.__('peak %1', size) : trans.__('peak at least %1', size);
}
