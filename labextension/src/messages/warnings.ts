import { placeOfRunning } from '../cells/find';
import { findKernel } from '../model/inspectable';
import { briefAge, type IRemoteKernel, remoteKernels } from '../model/remote';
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
  const { usage, monitor, actions, words } = scene;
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
  return [...ofServer, ...remoteKernels(scene).flatMap(each => remoteWarnings(each, scene))];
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

function remoteWarnings(remote: IRemoteKernel, scene: IScene): IMessage[] {
  const { actions, monitor, words } = scene;
  const { trans } = words;
  const { kernel, reading } = remote;
  const about = { place: placeOfRunning(kernel), isAboutLimits: true };
  if (reading?.state === 'unreachable') {
    const key = `${kernel.id} gateway`;
    const headline = trans.__("The kernel's gateway stopped answering.");
    const sentences = [trans.__('The kernel may have died with it, and lost its variables.')];
    const dismissal = `${key} ${reading.time}`;
    return [{ ...about, key, level: 'critical', headline, sentences, dismissal }];
  }
  const age = briefAge(remote, words);
  const where = age
    ? trans.__('This is the remote kernel (%1).', age)
    : trans.__('This is the remote kernel.');
  return warningsIn(reading ?? {}, words.forRemote()).map(warning => {
    const message = wordsOf(warning);
    const key = `${kernel.id} ${warning.key}`;
    const rise = latestRise(`remote_${warning.key} ${kernel.id}`, monitor.events);
    return {
      ...message,
      ...about,
      key,
      sentences: [where, ...message.sentences],
      actions: kernel.active
        ? [actions.interrupt(kernel.id)]
        : [
            ...(warning.freeingHelps ? actions.freeMemory(kernel.id) : []),
            actions.shutDown(kernel.id),
          ],
      dismissal: rise?.id ?? `${key} ${warning.level}`,
    };
  });
}
