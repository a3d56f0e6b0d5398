import { MIB } from '../format';
import type { History } from '../tokens';
import type { Words } from '../words';

/** One row of a kernel's history. */
export interface IHistoryRow {
  time: number;
  memory: number;
  peak: number;
  cpuSeconds: number;
  /** False for a row that holds the maxima of many samples. */
  exact: boolean;
}

/** When a cell ran, and the quiet on either side of it. */
interface ISpan {
  start: number;
  end: number;
  previousEnd: number;
  nextStart: number;
}

/** Null wherever no sample can vouch for a figure. */
export interface ICellFigures {
  seconds: number;
  peak: number | null;
  change: number | null;
  /** How far above its start the kernel went: the room that the cell needs. */
  need: number | null;
  cores: number | null;
}

export const LONG_SECONDS = 2;
export const NOTABLE_BYTES = 50 * MIB;
/** The server samples when a kernel turns busy or idle, but at most ten times a second. */
const NEAR_SECONDS = 0.15;

export function historyRows(history: History): IHistoryRow[] {
  return history.time.flatMap((time, row) => {
    const memory = history.memory_used[row] ?? null;
    const [peak, cpuSeconds] = [history.memory_peak[row] ?? 0, history.cpu_seconds?.[row] ?? 0];
    return memory === null
      ? []
      : [{ time, memory, peak, cpuSeconds, exact: history.step[row] === 0 }];
  });
}

export function cellFigures(all: IHistoryRow[], span: ISpan): ICellFigures {
  const { start, end, previousEnd, nextStart } = span;
  const seconds = end - start;
  const within = (from: number, to: number) =>
    all
      .filter(({ time, exact }) => exact && time >= from && time <= to)
      .sort((a, b) => a.time - b.time);
  // Between cells that run back to back there is no quiet sample. For a long cell, one that is
  // nearly at the boundary will do; for a short one it would be mostly its neighbour's.
  const near = (time: number) =>
    seconds < 1
      ? undefined
      : within(time - NEAR_SECONDS, time + NEAR_SECONDS).sort(
          (a, b) => Math.abs(a.time - time) - Math.abs(b.time - time),
        )[0];
  const before = within(previousEnd, start).at(-1) ?? near(start);
  const after = within(end, Math.min(nextStart, end + 2))[0] ?? near(end);

  // A row's peak covers the time since the row before it, which must not be another cell's.
  const inside = all.filter(
    ({ time }) =>
      time > Math.max(start, before?.time ?? 0) && time <= Math.max(end, after?.time ?? 0),
  );
  const first = Math.min(...inside.map(({ time }) => time));
  const peaks = inside.map(({ time, peak, memory }) => (before || time > first ? peak : memory));
  const peak =
    peaks.length && (before ?? inside[0]!.time <= end)
      ? Math.max(...peaks, before?.memory ?? 0)
      : null;
  return {
    seconds,
    peak,
    change: before && after ? after.memory - before.memory : null,
    need: before && peak !== null ? peak - before.memory : null,
    cores:
      before && after && seconds >= 1 ? (after.cpuSeconds - before.cpuSeconds) / seconds : null,
  };
}

export function isNotable({ seconds, change, need }: ICellFigures): boolean {
  return seconds >= LONG_SECONDS || Math.max(Math.abs(change ?? 0), need ?? 0) >= NOTABLE_BYTES;
}

export function describeRun(
  { seconds, peak, change, cores }: ICellFigures,
  { trans, format }: Words,
): string {
  const parts = [format.duration(seconds)];
  if (peak !== null) {
    parts.push(trans.__('peak %1', format.bytes(peak)));
  }
  if (change !== null) {
    const size = Math.round(Math.abs(change) / MIB) * MIB;
    parts.push(
      trans.__('memory %1', `${size === 0 ? '±' : change > 0 ? '+' : '−'}${format.bytes(size)}`),
    );
  }
  if (cores !== null) {
    parts.push(trans.__('%1 cores', format.cores(cores)));
  }
  return parts.join(' · ');
}

/** For a cell that runs again unchanged. `available` is the memory that was left as it started. */
export function describeRerun(
  last: ICellFigures,
  available: number | null,
  { trans, format }: Words,
): { text: string; warning: boolean } {
  const duration = format.duration(last.seconds);
  const text =
    last.peak === null
      ? trans.__('Last time: %1.', duration)
      : trans.__('Last time: %1, peak %2.', duration, format.bytes(last.peak));
  if (last.need === null || available === null || last.need <= available) {
    return { text, warning: false };
  }
  const warning = trans.__(
    'It may not fit: it needed %1 more, and %2 is free.',
    format.bytes(last.need),
    format.bytes(available),
  );
  return { text: `${text} ${warning}`, warning: true };
}
