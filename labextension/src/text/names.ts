import type { Consumer, Pause } from '../tokens';
import { namesakes, type Words } from './words';

export function consumerName(consumer: Consumer, words: Words): string {
  const { trans } = words;
  switch (consumer.kind) {
    case 'kernel':
      return words.kernel({ paths: consumer.paths, name: consumer.name ?? '' });
    case 'terminal':
      return trans.__('Terminal %1', consumer.terminal);
    case 'background':
      return trans.__('Background process %1', consumer.program ?? consumer.name);
    case 'server':
      return trans.__('Jupyter server');
    case 'shared_files':
      return trans.__('Shared-memory files');
    case 'other':
      return trans.__('Other');
  }
}

/** Names a consumer or a path in a message, where it may start a sentence with a singular verb. */
export function briefName(subject: Consumer | string, words: Words): string {
  if (typeof subject === 'string') {
    return shortened(subject, 40);
  }
  const name = shortened(consumerName(subject, words), 40);
  const isShared = subject.kind === 'kernel' && namesakes(subject.paths).length > 1;
  return isShared ? words.trans.__('The kernel of %1', name) : name;
}

/** Cuts the middle out of a long name. Both ends stay, because they tell files apart. */
export function shortened(name: string, longest = 32): string {
  const characters = [...name];
  return characters.length <= longest
    ? name
    : `${characters.slice(0, longest - 11).join('')}…${characters.slice(-10).join('')}`;
}

/** Names what the guard has paused: a notebook, or a program and where it runs. */
export function pausedName(pause: Pause, words: Words, longest = 32): string {
  const { trans } = words;
  const kernel = () =>
    shortened(words.kernel({ paths: pause.paths, name: pause.program }), longest);
  if (pause.is_kernel) {
    return kernel();
  }
  const program = shortened(pause.program, longest);
  if (pause.terminal !== null) {
    return trans.__('%1 (in Terminal %2)', program, pause.terminal);
  }
  return pause.paths.length ? trans.__('%1 (from %2)', program, kernel()) : program;
}

export function nameOf(paths: string[], words: Words): string {
  return paths.length ? shortened(words.kernel({ paths, name: '' })) : words.trans.__('A kernel');
}
