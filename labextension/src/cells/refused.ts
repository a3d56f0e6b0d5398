import { type ICellRun, SLACK_SECONDS } from '../model/cell-runs';
import { nameOf } from '../text/names';
import type { Words } from '../text/words';
import type { KernelUsage, ResourceEvent, Usage } from '../tokens';

export type Refusal = Extract<ResourceEvent, { type: 'allocation_refused' }>;

/** Finds the refusal that made this run fail. Its event may be dated just after the run's end. */
export function refusalOf(
  run: ICellRun,
  events: readonly ResourceEvent[],
  runs: readonly ICellRun[],
): Refusal | undefined {
  // The cells that a failure cancels begin and end as runs too, but never fail.
  const next = runs.find(
    ({ kernelId, start, end, completed }) =>
      kernelId === run.kernelId && start > run.start && (end === null || !completed),
  );
  const until = Math.min((run.end ?? Infinity) + SLACK_SECONDS, next?.start ?? Infinity);
  return events
    .filter(event => event.type === 'allocation_refused')
    .find(
      event => event.kernel_id === run.kernelId && event.time >= run.start && event.time < until,
    );
}

/** Returns the biggest idle notebook without which the request would have fitted, and would now. */
export function holderAfter(refusal: Refusal, { kernels, memory }: Usage): KernelUsage | undefined {
  const missing = refusal.requested - Math.min(refusal.available, memory.available ?? Infinity);
  const freed = (kernel: KernelUsage) => (kernel.memory ?? 0) - (kernel.detached_memory ?? 0);
  return kernels
    .filter(
      ({ id, active, paused, remote }) => id !== refusal.kernel_id && !active && !paused && !remote,
    )
    .filter(kernel => kernel.paths.length && freed(kernel) > missing)
    .sort((a, b) => freed(b) - freed(a))[0];
}

export function holding(kernel: KernelUsage, { time }: Usage, words: Words): string {
  const { trans, format } = words;
  const facts = [nameOf(kernel.paths, words), format.bytes(kernel.memory)];
  const idle = time - (kernel.idle_since ?? time);
  return idle < 60
    ? trans.__('The request should fit without %1, which holds %2 and is idle.', ...facts)
    : trans.__(
        'The request should fit without %1, which holds %2 and has been idle for %3.',
        ...facts,
        format.roughly(idle),
      );
}
