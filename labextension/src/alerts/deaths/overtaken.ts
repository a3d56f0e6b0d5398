import type { IResourceMonitor, Usage } from '../../tokens';
import { type Incident, kernelIdOf } from './explain';

/** A pause that is interrupted sooner than this was signalled by a program, such as its pool. */
const REACTION_SECONDS = 2;
/** A cell that ignores the interrupt is soon paused, and must not be called saved meanwhile. */
const HEEDED_WITHIN_SECONDS = 1.5;

/** Whether a pause of the incident's kernel has made its message out of date, for now or for good. */
export function isOvertaken(
  incident: Incident,
  { usage, events }: Pick<IResourceMonitor, 'usage' | 'events'>,
): boolean {
  const kernelId = kernelIdOf(incident);
  if (kernelId !== null && usage?.guard.paused.some(pause => pause.kernel_id === kernelId)) {
    return true;
  }
  if (incident.type !== 'kernel_interrupted') {
    return false;
  }
  if (mayYetBePaused(incident, usage)) {
    return true;
  }
  // These events can arrive out of order, but `last_memory_time` is when the guard acted.
  const last = events
    .filter(event => event.type === 'kernel_paused' || event.type === 'kernel_resumed')
    .filter(event => event.kernel_id === kernelId)
    .filter(event => (event.last_memory_time ?? 0) >= (incident.last_memory_time ?? 0))
    .at(-1);
  if (last?.type !== 'kernel_resumed') {
    // A pause that is over with no resumption ended in a death, which is about to be reported.
    return last !== undefined;
  }
  // Its user may have restarted it, and then it would be false that the variables were kept.
  const seconds = last.time - (last.last_memory_time ?? last.time);
  return last.reason === 'interrupted' && seconds >= REACTION_SECONDS;
}

/** Whether only a later reading can tell if this interrupt has worked. */
export function mayYetBePaused(incident: Incident, usage: Usage | null): boolean {
  return (
    incident.type === 'kernel_interrupted' &&
    usage !== null &&
    usage.time - incident.time < HEEDED_WITHIN_SECONDS &&
    usage.kernels.some(({ id, state }) => id === incident.kernel_id && state === 'busy')
  );
}
