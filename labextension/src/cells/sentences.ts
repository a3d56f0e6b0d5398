import { notableSwap } from '../resources/helpers';
import { MIB } from '../text/format';
import type { Words } from '../text/words';
import type { KernelUsage, Run, Running, Usage } from '../tokens';

export const LONG_SECONDS = 2;
const NOTABLE_BYTES = 50 * MIB;
const NOTABLE_SHARE = 0.3;
/** A line that was found less often than this may only have happened to be running. */
const LEAST_READINGS = 3;

/** Gives a line's number as the cell now stands, or null if it has gone. */
export type Renumber = (line: number) => number | null;

export function isNotable({ start, end, status, memory_change, memory_needed }: Run): boolean {
  const moved = Math.max(Math.abs(memory_change ?? 0), memory_needed ?? 0);
  const isMeasured = status !== 'died' && status !== 'unfinished';
  return isMeasured && (end - start >= LONG_SECONDS || moved >= NOTABLE_BYTES);
}

/** `3 min 5 s · peak 1.3 GiB · memory +310 MiB · 1.0 cores · line 2 took about 90% of the time` */
export function describeRun(run: Run, renumber: Renumber, words: Words): string {
  const { trans, format } = words;
  const { memory_change: change, cpu } = run;
  const parts = [format.duration(run.end - run.start), describePeak(run, words)];
  if (change !== null) {
    const size = Math.round(Math.abs(change) / MIB) * MIB;
    const signed = `${size === 0 ? '±' : change > 0 ? '+' : '−'}${format.bytes(size)}`;
    parts.push(
      run.change_is_exact ? trans.__('memory %1', signed) : trans.__('memory about %1', signed),
    );
  }
  // Rounding both up must not make them more than the whole.
  const [core, storage] = [run.core_wait ?? 0, run.storage_wait ?? 0];
  const rounded = (part: number, most = 1) => Math.min(Math.round(part * 20) / 20, most);
  const [forCore, forStorage] = [rounded(core), rounded(storage, 1 - rounded(core))].map(part =>
    format.percent(part),
  );
  return [
    ...parts,
    cpu !== null && trans.__('%1 cores', format.cores(cpu)),
    core >= NOTABLE_SHARE && trans.__('waited %1 of the time for a core', forCore),
    storage >= NOTABLE_SHARE && trans.__('waited %1 of the time for the disk or swap', forStorage),
    ...costlyLines(run, renumber, words),
  ]
    .filter(Boolean)
    .join(' · ');
}

function costlyLines(run: Run, renumber: Renumber, { trans, format }: Words): string[] {
  const lines = run.lines.flatMap(each => {
    const line = each.readings >= LEAST_READINGS && renumber(each.line);
    return line ? { ...each, line, share: each.seconds / (run.end - run.start) } : [];
  });
  const slow = lines.filter(({ share }) => share >= NOTABLE_SHARE).slice(0, 2);
  const least = Math.max(NOTABLE_BYTES, (run.memory_needed ?? 0) * NOTABLE_SHARE);
  const large = lines.filter(({ memory_change: change }) => (change ?? 0) >= least).slice(0, 1);
  return [
    ...slow.map(({ line, share }) =>
      trans.__(
        'line %1 took about %2 of the time',
        line,
        format.percent(Math.min(Math.round(share * 10) / 10, 1)),
      ),
    ),
    ...large.map(({ line, memory_change: change }) =>
      trans.__('line %1 added about %2 or more', line, format.bytes(change)),
    ),
  ];
}

/** `1:42 · line 2 for 1:31, in pandas.apply · 1.0 cores · 1.1 GiB` */
export function describeRunning(
  kernel: KernelUsage & { running: Running },
  { usage, now, line }: { usage: Usage; now: number; line: number | null },
  words: Words,
): string {
  const { trans, format } = words;
  const { running } = kernel;
  const { inside, call } = running;
  const onLine = now - (running.line_since ?? now);
  const where = [
    line &&
      (onLine < 5
        ? trans.__('line %1', line)
        : trans.__('line %1 for %2', line, format.stopwatch(onLine))),
    call && trans.__('in %1', call),
    inside && trans.__('now at line %2 of cell [%1]', inside.execution_count ?? ' ', inside.line),
  ];
  return [
    format.stopwatch(now - running.since),
    where.filter(Boolean).join(', '),
    activity(kernel, words),
    usage.slowdown.consumer?.kernel_id === kernel.id && slowness(kernel, usage, words),
    kernel.memory !== null && format.bytes(kernel.memory),
  ]
    .filter(Boolean)
    .join(' · ');
}

function activity({ running, paused, cpu }: KernelUsage, { trans, format }: Words): string | false {
  const waits = {
    input: trans.__('waiting for input'),
    lock: trans.__('waiting for a lock, a queue or a thread'),
    network: trans.__('waiting for the network'),
    child: trans.__('waiting for another process'),
    sleep: trans.__('sleeping'),
  };
  if (paused) {
    return trans.__('paused');
  }
  return running?.waiting_for
    ? waits[running.waiting_for]
    : cpu !== null && trans.__('%1 cores', format.cores(cpu));
}

function slowness(
  kernel: KernelUsage,
  { slowdown }: Usage,
  { trans, format }: Words,
): string | false {
  const { cause, waiting } = slowdown;
  if (!cause || waiting === null) {
    return false;
  }
  if (cause === 'throttled' || cause === 'machine_busy') {
    return trans.__('waiting %1 of the time for a core', format.percent(waiting));
  }
  return notableSwap(kernel)
    ? trans.__('waiting %1 of the time for swap', format.percent(waiting))
    : trans.__('waiting %1 of the time for the disk', format.percent(waiting));
}

/** For a cell that is running again unchanged. It is null if there is nothing to compare with. */
export function describeRerun(
  { running, memory: held }: KernelUsage,
  { memory }: Usage,
  words: Words,
): { text: string; isWarning: boolean } | null {
  const { trans, format } = words;
  const last = running?.last_time;
  if (!last || !isNotable(last)) {
    return null;
  }
  const figures = [format.duration(last.end - last.start), describePeak(last, words)];
  const text = trans.__('Last time: %1.', figures.filter(Boolean).join(', '));
  const wanted =
    (last.memory_needed ?? 0) - Math.max((held ?? 0) - (running.memory_before ?? Infinity), 0);
  // Once memory is short, the warning about that speaks for both.
  if (wanted <= (memory.available ?? Infinity) || memory.level !== 'ok') {
    return { text, isWarning: false };
  }
  const sizes = [format.bytes(wanted), format.bytes(memory.available)];
  const warning = trans.__('It is likely to need another %1, and only %2 is free.', ...sizes);
  return { text: `${text} ${warning}`, isWarning: true };
}

function describePeak({ peak_memory: peak, peak_is_exact: exact }: Run, { trans, format }: Words) {
  const size = format.bytes(peak);
  return peak !== null && (exact ? trans.__('peak %1', size) : trans.__('peak at least %1', size));
}
