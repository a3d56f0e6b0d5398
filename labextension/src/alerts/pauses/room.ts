import { isPauseOf } from '../../model/guard';
import { MIB } from '../../text/format';
import type { KernelUsage, Pause, Processes, ProcessUsage, Usage } from '../../tokens';

/** Something that could be ended to make room for what is paused. */
export type Holder = { memory: number } & ({ kernel: KernelUsage } | { job: ProcessUsage });

/** Returns the biggest idle kernel or other job that holds enough for the pause to end. */
export function bestToFree(pause: Pause, usage: Usage, breakdown: Processes | null): Holder | null {
  const kernels = usage.kernels
    .filter(kernel => !kernel.active && !kernel.paused && kernel.id !== pause.kernel_id)
    .map(kernel => ({ kernel, memory: (kernel.memory ?? 0) - (kernel.detached_memory ?? 0) }));
  const [best] = [...kernels, ...(breakdown ? jobs(breakdown, usage.guard.paused) : [])].sort(
    (a, b) => b.memory - a.memory,
  );
  return best && best.memory >= shortfall(pause, usage) ? best : null;
}

/** With less, the server refuses to look inside a kernel: see `_LEAST_ROOM` in inspector.py. */
export function hasRoomToInspect(usage: Usage | null): boolean {
  return !usage?.memory.enforced || (usage.memory.available ?? 0) >= 4 * MIB;
}

/** The server resumes once twice its margin is free: see `Headroom.margin` in headroom.py. */
function shortfall({ limit }: Pause, { memory }: Usage): number {
  const margin = Math.max(Math.min(32 * MIB, limit * 0.038), limit * 0.01);
  // Use can pass a limit that only the guard enforces, and `available` is never negative.
  const unused = (memory.limit ?? 0) - (memory.used ?? 0);
  return 2 * margin - Math.min(memory.available ?? 0, unused, margin);
}

/** Lists the background processes and the jobs in terminals that are not paused themselves. */
function jobs({ consumers, processes }: Processes, paused: Pause[]): Holder[] {
  const heads = consumers
    .filter(row => row.pid !== null && !paused.some(pause => isPauseOf(pause, row)))
    .flatMap(row =>
      processes.filter(
        ({ pid, parent }) =>
          (row.kind === 'background' && pid === row.pid) ||
          (row.kind === 'terminal' && parent === row.pid),
      ),
    );
  return heads.flatMap(job => {
    const tree = new Set([job]);
    tree.forEach(({ pid }) => processes.forEach(each => each.parent === pid && tree.add(each)));
    const members = [...tree];
    const memory = members.reduce((total, each) => total + (each.memory ?? 0), 0);
    const isPaused = members.some(({ pid }) => paused.some(pause => pause.pid === pid));
    return isPaused ? [] : [{ job, memory }];
  });
}
