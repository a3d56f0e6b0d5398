import type { Leftover } from '../model/api';
import { shortened } from '../text/names';
import type { Words } from '../text/words';

const MOST_NAMED = 3;

export function leftoverName({ kind, count }: Leftover, { trans }: Words): string {
  switch (kind) {
    case 'outputs':
      return trans.__('Results shown earlier');
    case 'traceback':
      return trans.__('Data kept from the last error');
    case 'figures':
      return trans._n('%1 open figure', '%1 open figures', count ?? 1);
    case 'widgets':
      return trans._n('%1 widget', '%1 widgets', count ?? 1);
    case 'printed':
      return trans.__('Copies of what cells printed');
    case 'garbage':
      return trans.__('Objects that are no longer used');
    case 'idle_workers':
      return trans._n('%1 idle joblib worker', '%1 idle joblib workers', count ?? 1);
    case 'allocator':
      return trans.__('Memory kept for reuse');
    case 'gpu_cache':
      return trans.__('GPU memory kept for reuse');
  }
}

/** `Out[3], Out[4], Out[9] and 12 more` */
export function namesOfResults({ names, count }: Leftover, words: Words): string {
  return inAList(names.slice(0, MOST_NAMED), words, count ?? names.length);
}

/** Says what freeing it changes for the user. It is empty where nothing does. */
export function lossOf(leftover: Leftover, words: Words): string {
  const { trans } = words;
  switch (leftover.kind) {
    case 'outputs':
      return trans.__(
        'Your code can no longer use %1. The outputs in the notebook stay.',
        namesOfResults(leftover, words) || 'Out',
      );
    case 'traceback':
      return trans.__('You can no longer examine that error with %1.', '%debug');
    case 'figures':
      return trans.__('Open figures are closed, so you can no longer change or save them.');
    case 'widgets':
      return trans.__('They are closed, so those on screen disappear until you run their cells.');
    case 'printed':
      return trans.__(
        '%1 can no longer export them. The outputs in the notebook stay.',
        '%notebook',
      );
    case 'idle_workers':
      return trans.__('New workers start when they are needed.');
    default:
      return '';
  }
}

/** Says what is lost when a leftover is cleared because it holds a variable that is deleted. */
export function lossOfPin(kind: Leftover['kind'], { trans }: Words): string {
  switch (kind) {
    case 'outputs':
      return trans.__(
        'A result shown earlier holds it too, and is forgotten. The outputs in the notebook stay.',
      );
    case 'traceback':
      return trans.__(
        'The last error holds it too, so you can no longer examine that error with %1.',
        '%debug',
      );
    case 'figures':
      return trans.__('An open figure holds it too, and is closed.');
    case 'widgets':
      return trans.__('A widget holds it too, and is closed.');
    default:
      return '';
  }
}

/** `a, b and c`. If `count` is higher than the number of names, the others are counted. */
export function inAList(names: readonly string[], { trans }: Words, count = names.length): string {
  const shown = names.map(name => shortened(name));
  if (shown.length && count > shown.length) {
    return trans._n('%2 and %1 more', '%2 and %1 more', count - shown.length, shown.join(', '));
  }
  const last = shown.pop() ?? '';
  return shown.length ? trans.__('%1 and %2', shown.join(', '), last) : last;
}
