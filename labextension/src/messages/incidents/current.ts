import { type ICellPlace, placeOfEvent } from '../../cells/find';
import { findKernel } from '../../model/inspectable';
import type { KernelUsage, Run } from '../../tokens';
import type { IMessage, IScene } from '../message';
import { explain, type Incident, isIncident } from './explain';
import { hasRoomNow } from './memory-advice';

/** A message about an incident, and whether memory that is still short is the same problem. */
export interface IIncidentMessage extends IMessage {
  event: Incident;
  isAboutMemory: boolean;
}

/** Only a kernel's latest incident counts, and only until its user has moved on. */
export function incidentMessages(scene: IScene): IIncidentMessage[] {
  const { monitor, usage } = scene;
  const ours = monitor.events.filter(isIncident).filter(({ time }) => time >= usage.started_at);
  const subjectOf = (event: Incident) => {
    if (event.type === 'kernel_culled' && event.paths.length) {
      return `culled ${event.paths.join()}`; // A notebook has another kernel each time.
    }
    return 'kernel_id' in event && event.kernel_id ? `kernel ${event.kernel_id}` : event.type;
  };
  const latest = new Map(ours.map(event => [subjectOf(event), event]));
  return [...latest].flatMap(([key, event]) => {
    const kernel = findKernel(scene, 'kernel_id' in event ? event.kernel_id : null);
    const place = placeOf(event, kernel);
    const onlyIn = whereItBelongs(event, kernel, place, scene);
    if (onlyIn === 'nowhere') {
      return [];
    }
    const { isAboutMemory = false, assurance, ...said } = explain(event, scene);
    return {
      ...said,
      headline: assurance && !onlyIn ? `${said.headline} ${assurance}` : said.headline,
      key,
      event,
      level: event.type.endsWith('_died') ? 'critical' : 'warning',
      dismissal: event.id,
      place,
      time: event.type === 'server_died' ? event.recorded_at : event.time,
      onlyIn,
      resource: isAboutMemory ? 'memory' : undefined,
      isAboutLimits: event.type !== 'kernel_culled',
      isAboutMemory,
    };
  });
}

function placeOf(event: Incident, kernel: KernelUsage | undefined): ICellPlace | undefined {
  if (event.type === 'server_died' || !event.kernel_id) {
    return undefined;
  }
  const notebook = { kernelId: event.kernel_id, paths: kernel?.paths ?? event.paths, line: null };
  return event.type === 'kernel_culled'
    ? { ...notebook, cell: null }
    : { ...notebook, ...placeOfEvent(event) };
}

function whereItBelongs(
  event: Incident,
  kernel: KernelUsage | undefined,
  place: ICellPlace | undefined,
  scene: IScene,
): IMessage['onlyIn'] | 'nowhere' {
  if (!place) {
    return undefined;
  }
  const later = laterCells(event, kernel, place, scene);
  if (!kernel) {
    // Any other kernel that has gone was shut down by its user.
    const wasUnasked =
      event.type === 'kernel_culled' || ('failed_to_start' in event && event.failed_to_start);
    return wasUnasked && !later.length ? 'notebook' : 'nowhere';
  }
  const isDeath = event.type.endsWith('_died');
  const wasAsked = 'rule' in event && event.rule === 'user_asked';
  // The event of a death comes a moment after the reading that shows it.
  const diedAt = kernel.last_run?.status === 'died' ? kernel.last_run.end : 0;
  const hasDiedSince = !isDeath && (kernel.state === 'dead' || diedAt > event.time);
  if (wasAsked || hasDiedSince || kernel.paused || (kernel.restarted_at ?? 0) > event.time) {
    return 'nowhere';
  }
  if (!later.length) {
    return undefined;
  }
  // While other cells run, a note stays at the cell if it still has something to offer.
  const isRunAgain = later.some(({ cell_id: id }) => id === place.cell?.cell_id);
  const isUseful = isDeath || ('cell' in event && hasRoomNow(event, scene));
  return isUseful && !isRunAgain ? 'cell' : 'nowhere';
}

/** The cells that have begun since the event. */
function laterCells(
  event: Incident,
  kernel: KernelUsage | undefined,
  { paths }: ICellPlace,
  { runs }: IScene,
): Pick<Run, 'cell_id'>[] {
  const running = kernel?.running && { ...kernel.running, start: kernel.running.since };
  const all = [...paths.flatMap(path => runs.of(path)), kernel?.last_run, running];
  return all.flatMap(run => (run && run.start > event.time ? run : []));
}
