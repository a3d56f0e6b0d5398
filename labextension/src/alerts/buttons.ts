import type { Actions, IAction } from '../actions';
import { consumerName, shortened } from '../text/names';
import type { Words } from '../text/words';
import type { Consumer } from '../tokens';
import type { IMessage } from './messages';

const LONGEST_NAME = 20;

/** The buttons of a warning besides Details, for which a notification has room for two. */
export function buttonsFor(warning: IMessage, actions: Actions, words: Words): IAction[] {
  const { action, consumer, biggest, interruptIsUseless } = warning;
  if (action) {
    return [action(actions)];
  }
  if (!consumer) {
    return [];
  }
  // Each list is in the order of how little is lost, and the first that applies is offered.
  const first = (subject: Consumer, ids: string[]) => {
    const all = actions.for(subject);
    return ids.flatMap(id => all.filter(action => action.id === id)).slice(0, 1);
  };
  const remedies = [...(interruptIsUseless ? [] : ['interrupt']), 'shut-down', 'stop'];
  if (!biggest) {
    return [...first(consumer, ['open']), ...first(consumer, remedies)];
  }
  // With two subjects, each button says which it is for. Work that is not to blame is left running.
  const named = (subject: Consumer, ids: string[]) => {
    const name = (subject.kind === 'background' && subject.program) || consumerName(subject, words);
    return first(subject, ids).map(action => ({
      ...action,
      label: words.trans.__('%1 %2', action.label, shortened(name, LONGEST_NAME)),
    }));
  };
  const isWorking = first(biggest, ['interrupt']).length > 0;
  return [
    ...named(consumer, [...remedies, 'open']),
    ...named(biggest, isWorking ? ['open'] : [...remedies, 'open']),
  ];
}
