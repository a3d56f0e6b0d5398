import type { Actions, IAction } from '../actions';
import type { IWarning } from '../resources/resource';
import { consumerName, shortened } from '../text/names';
import type { Words } from '../text/words';
import type { Consumer } from '../tokens';

const LONGEST_NAME = 20;

/** Chooses a warning's actions, the mildest first. */
export function buttonsFor(warning: IWarning, actions: Actions, words: Words): IAction[] {
  const { action, consumer, biggest, interruptIsUseless, freeingHelps } = warning;
  if (action) {
    return action(actions);
  }
  if (!consumer) {
    return [];
  }
  // Each list of IDs starts with the mildest action, and the first that applies is offered.
  const first = (subject: Consumer, ids: string[]) => {
    const all = actions.for(subject);
    return ids.flatMap(id => all.filter(action => action.id === id)).slice(0, 1);
  };
  const remedies = [
    ...(interruptIsUseless ? [] : ['interrupt']),
    'stop-program',
    'shut-down',
    'stop',
  ];
  const freeing = freeingHelps ? ['free-memory'] : [];
  if (!biggest) {
    return [freeing, ['suspend'], remedies].flatMap(ids => first(consumer, ids));
  }
  // With two consumers, each button names its own. The biggest is left alone if it is at work.
  const named = (subject: Consumer, ids: string[]) => {
    const name = (subject.kind === 'background' && subject.program) || consumerName(subject, words);
    const short = shortened(name, LONGEST_NAME);
    return first(subject, [...freeing, 'suspend', ...ids]).flatMap(action =>
      action.id === 'free-memory'
        ? actions.freeMemory(subject.kernel_id ?? '', short)
        : { ...action, label: words.trans.__('%1 %2', action.label, short) },
    );
  };
  const isWorking = first(biggest, ['interrupt', 'stop-program']).length > 0;
  return [...(isWorking ? [] : named(biggest, remedies)), ...named(consumer, remedies)];
}
