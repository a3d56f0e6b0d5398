import { placeOfRunning } from '../cells/find';
import { findKernel } from '../model/inspectable';
import type { IRemoteKernel } from '../model/remote/kernels';
import { briefAge } from '../model/remote/sentences';
import { resourcesIn } from '../resources/list';
import type { Figures, IWarning } from '../resources/resource';
import type { Words } from '../text/words';
import type { ResourceEvent } from '../tokens';
import { buttonsFor } from './buttons';
import type { EventOf, IMessage, IScene } from './message';

const SEVERITY = ['ok', 'warning', 'critical'];

export function warningsIn(figures: Figures, words: Words): IWarning[] {
  return resourcesIn(figures)
    .flatMap(([resource, value]) => resource.warnings(value, words, figures))
    .filter(({ level }) => level !== 'ok');
}

export function warningMessages(scene: IScene): IMessage[] {
  const { usage, monitor, remote, actions, words } = scene;
  const ofServer = warningsIn(usage, words).map((warning): IMessage => {
    const { key, level, consumer, isAboutCell } = warning;
    const kernel = consumer?.kind === 'kernel' ? findKernel(scene, consumer.kernel_id) : undefined;
    return {
      ...wordsOf(warning),
      actions: buttonsFor(warning, actions, words),
      // A warning that is dismissed comes back when the level next rises.
      dismissal: latestRise(key, monitor.events)?.id ?? `${key} ${level}`,
      place: kernel?.running ? { ...placeOfRunning(kernel), line: null } : undefined,
      onlyIn: isAboutCell ? 'cell' : undefined,
      resource: warning.line ?? key,
      isAboutLimits: warning.line !== 'culling',
    };
  });
  return [...ofServer, ...remote.all().flatMap(each => remoteWarnings(each, scene))];
}

export function latestRise(
  key: string,
  events: readonly ResourceEvent[],
): EventOf<'level_changed'> | undefined {
  return events
    .filter(event => event.type === 'level_changed')
    .filter(event => SEVERITY.indexOf(event.level) > SEVERITY.indexOf(event.previous_level))
    .filter(({ resource, subject }) =>
      subject === null || key === resource
        ? key.split(' ')[0] === resource
        : key === `${resource} ${subject}`,
    )
    .at(-1);
}

function wordsOf({ key, level, sentences }: IWarning): IMessage {
  const [headline, ...rest] = sentences.filter(Boolean);
  return { key, level, headline: headline || '', sentences: rest, isLevel: true };
}

function remoteWarnings({ kernel, reading, closed }: IRemoteKernel, scene: IScene): IMessage[] {
  const { actions, words } = scene;
  // The page would get no report to tell it that the warning had stopped being true.
  if (!reading || closed || reading.state === 'unloaded') {
    return [];
  }
  const age = briefAge(reading, words);
  const where = age
    ? words.trans.__('This is the remote kernel (%1).', age)
    : words.trans.__('This is the remote kernel.');
  const isWorking = reading.state !== 'resting';
  return warningsIn(reading, words.forRemote()).map(warning => {
    const message = wordsOf(warning);
    const key = `${kernel.id} ${warning.key}`;
    return {
      ...message,
      key,
      sentences: [where, ...message.sentences],
      actions: isWorking
        ? [actions.interrupt(kernel.id)]
        : [
            ...(warning.freeingHelps ? actions.freeMemory(kernel.id) : []),
            actions.shutDown(kernel.id),
          ],
      dismissal: `${key} ${warning.level}`,
      place: placeOfRunning(kernel),
      isAboutLimits: true,
    };
  });
}
