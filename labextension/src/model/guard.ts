import type { Consumer, GuardState, Pause } from '../tokens';

/** Whether the guard is on, and can act on the limit that the page shows. */
export function isProtecting(guard: GuardState | undefined): boolean {
  return !!guard?.enabled && guard.protects;
}

/** The choice to refuse allocations is kept while the guard is off, but then has no effect. */
export function isRefusing(guard: GuardState | undefined): boolean {
  return !!guard?.enabled && guard.refuse_allocations && guard.can_refuse_allocations;
}

/** Whether the paused process is the consumer, or runs under its kernel or in its terminal. */
export function isPauseOf(pause: Pause, { kind, kernel_id, terminal, pid }: Consumer): boolean {
  if (kind === 'kernel') {
    return pause.kernel_id === kernel_id;
  }
  return kind === 'terminal' ? pause.terminal === terminal : pause.pid === pid;
}
