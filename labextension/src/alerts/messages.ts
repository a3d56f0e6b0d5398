import type { IRemoteKernel } from '../model/remote/kernels';
import { briefAge } from '../model/remote/sentences';
import { resourcesIn } from '../resources/list';
import type { Figures, IWarning } from '../resources/resource';
import { consumerName, nameOf, shortened } from '../text/names';
import { namesakes, NOTIFICATION_LENGTH, type Words } from '../text/words';
import type { Connection, Consumer, Usage } from '../tokens';

/** A resource's warning, with its sentences joined into a message that fits a notification. */
export type IMessage = Omit<IWarning, 'sentences' | 'ifRoom'> & { message: string };

const NAME_LENGTHS = [48, 32, 24, 18, 14];

/** `room` is how many characters a message may take. Names are shortened until it fits. */
export function warningsOf(figures: Figures, words: Words, room = NOTIFICATION_LENGTH): IMessage[] {
  const name = (subject: Consumer | string, length: number) => {
    if (typeof subject === 'string') {
      return shortened(subject, length);
    }
    const text = shortened(consumerName(subject, words), length);
    // The name starts a sentence whose verb is singular. Only the shortest draft skips this.
    const isShared = subject.kind === 'kernel' && namesakes(subject.paths).length > 1;
    return isShared && length !== NAME_LENGTHS.at(-1)
      ? words.trans.__('The kernel of %1', text)
      : text;
  };
  return resourcesIn(figures)
    .flatMap(([resource, value]) => resource.warnings(value, words, figures))
    .filter(({ level }) => level !== 'ok')
    .map(({ sentences, ifRoom, ...warning }) => {
      const drafts = NAME_LENGTHS.map(length => sentences(subject => name(subject, length)));
      const texts = drafts.map(draft => draft.filter(Boolean).join(' '));
      if (ifRoom) {
        texts.unshift(`${texts[0]} ${ifRoom}`);
      }
      return { ...warning, message: texts.find(text => text.length <= room) ?? texts.at(-1)! };
    });
}

/** Without fresh figures, a warning says when it was true, and has no consumer to act on. */
export function presentWarnings(usage: Usage, connection: Connection, words: Words): IMessage[] {
  if (connection === 'live') {
    return warningsOf(usage, words);
  }
  const when = new Date(usage.time * 1000).toLocaleTimeString();
  const dated = (message: string) => words.trans.__('As of %1: %2', when, message);
  return warningsOf(usage, words, NOTIFICATION_LENGTH - dated('').length).map(warning => ({
    ...warning,
    message: dated(warning.message),
    consumer: null,
  }));
}

/** A warning has no room for the admin's advice, so that gets a notification of its own. */
export function withHelp(warnings: IMessage[], { help }: Usage, { trans }: Words): IMessage[] {
  // An idle shutdown is no shortage, so advice about limits would not help with it.
  if (!help || warnings.every(({ line }) => line === 'culling')) {
    return warnings;
  }
  const { text, url } = help;
  const open = () => void window.open(url ?? '', '_blank', 'noopener,noreferrer');
  const advice: IMessage = {
    key: 'help',
    level: 'ok',
    message: text ?? trans.__('Your administrator has a page about this.'),
    action: url ? () => ({ id: 'help', label: trans.__('More help'), run: open }) : undefined,
  };
  return [advice, ...warnings];
}

export function remoteWarningsOf(remote: IRemoteKernel, words: Words): IMessage[] {
  const { kernel, reading, closed } = remote;
  // The page would get no report to tell it that the warning had stopped being true.
  if (!reading || closed || reading.state === 'unloaded') {
    return [];
  }
  const age = briefAge(reading, words);
  const name = nameOf(kernel.paths, words);
  const consumer: Consumer = {
    kind: 'kernel',
    memory: reading.memory.own,
    cpu: null,
    name: kernel.name,
    kernel_id: kernel.id,
    paths: kernel.paths,
    terminal: null,
    pid: null,
    start_time: null,
    gpu_memory: null,
    threads: null,
    program: null,
    zombies: null,
    swap: null,
  };
  const named = (message: string) =>
    age
      ? words.trans.__('%1 (remote, %3): %2', name, message, age)
      : words.trans.__('%1 (remote): %2', name, message);
  const room = NOTIFICATION_LENGTH - named('').length;
  return warningsOf(reading, words.forRemote(), room).map(
    ({ key, level, message, freeingHelps }) => ({
      key: `${kernel.id} ${key}`,
      level,
      freeingHelps,
      message: named(message),
      consumer,
    }),
  );
}
