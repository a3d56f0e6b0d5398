import { byUrgency } from '../resources/helpers';
import { offerMessages } from '../saving/offers';
import type { ResourceEvent } from '../tokens';
import { hangMessages } from './hangs';
import { incidentMessages } from './incidents/current';
import { explainVanishing } from './incidents/server-deaths';
import type { IMessage, IScene } from './message';
import { pauseMessages } from './pauses';
import { latestRise, warningMessages } from './warnings';

/** Each is a plugin that can be turned off. */
export type Source = 'warnings' | 'deaths' | 'pauses' | 'refusals';

const REFUSALS = ['allocation_refused', 'gpu_out_of_memory'];
/** A level is measured by the sample after the stop that it led to. */
const SAME_PROBLEM_SECONDS = 3;

/**
 * Returns all that the page has to say now, the most urgent first, with one message for each
 * problem. `farewell` has the server's last events, once it has been away for a few seconds.
 */
export function presentMessages(
  scene: IScene,
  sources: ReadonlySet<Source>,
  farewell: readonly ResourceEvent[] | null,
): IMessage[] {
  const { usage, monitor, settings, words } = scene;
  const vanished = sources.has('deaths') && farewell && explainVanishing(usage, farewell, words);
  if (vanished) {
    const about = { key: 'server', dismissal: `server ${usage.time}`, time: usage.time };
    return [{ ...vanished, ...about, level: 'critical' }];
  }
  const pauses = sources.has('pauses') ? pauseMessages(scene) : [];
  const incidents = incidentMessages(scene).filter(({ event }) =>
    sources.has(REFUSALS.includes(event.type) ? 'refusals' : 'deaths'),
  );
  const hangs = (sources.has('deaths') ? hangMessages(scene) : []).filter(
    ({ key }) => !incidents.some(each => each.key === key && !each.onlyIn),
  );
  const roseAt = latestRise('memory', monitor.events)?.time ?? 0;
  const isMemoryTold =
    pauses.length > 0 ||
    incidents.some(
      ({ isAboutMemory, onlyIn, event }) =>
        isAboutMemory && !onlyIn && roseAt < event.time + SAME_PROBLEM_SECONDS,
    );
  // A remote kernel's warning has its ID in front.
  const isGpuTold = (key: string) =>
    incidents.some(
      ({ event, onlyIn }) =>
        event.type === 'gpu_out_of_memory' &&
        !onlyIn &&
        ['gpu', `${event.kernel_id} gpu`].includes(key),
    );
  const warnings =
    sources.has('warnings') && settings.current.warnings ? warningMessages(scene) : [];
  const all = [
    ...pauses,
    ...incidents.filter(({ key }) => !hangs.some(each => each.key === key)),
    ...hangs,
    ...offerMessages(scene),
    ...warnings.filter(({ key }) => !(key === 'memory' ? isMemoryTold : isGpuTold(key))),
  ].sort(byUrgency);
  // Too many workers also make a cell slow, which is not worth saying beside anything else.
  const isAside = (message: IMessage) => !!message.isLevel && message.onlyIn === 'cell';
  const leaders = [...all.filter(each => !isAside(each) && !each.onlyIn), ...all.filter(isAside)];
  const leaderOf = ({ place }: IMessage) =>
    leaders.find(each => each.place?.kernelId === place?.kernelId);
  const shown = all.filter(each => !isAside(each) || leaderOf(each) === each);
  return monitor.connection === 'live'
    ? shown
    : shown.map(message => asOfLastReading(message, scene));
}

/** Without fresh figures, a message says when it was true, and offers nothing that rests on them. */
function asOfLastReading(message: IMessage, { usage, monitor, words }: IScene): IMessage {
  const sentences = [words.connection(monitor.connection, usage.time)];
  const isOfThePresent = message.time === undefined;
  return { ...message, ...(isOfThePresent && { sentences }), actions: [], options: [] };
}
