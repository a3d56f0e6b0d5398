import type { IQuestion } from '../actions/confirm';
import { restartQuestion } from '../actions/questions';
import type { Leftover, Variable } from '../model/api';
import { MIB } from '../text/format';
import { shortened } from '../text/names';
import type { Words } from '../text/words';
import type { KernelUsage } from '../tokens';
import { inAList, leftoverName, lossOf, lossOfPin } from './leftovers';
import { amount, isWorthFreeing, totalOf, weightOf } from './sizes';

/** The server lists no more of a variable's names than this. */
const MOST_NAMES = 20;

export function freeQuestion(
  kernel: KernelUsage,
  leftovers: readonly Leftover[],
  words: Words,
): IQuestion {
  const { trans } = words;
  const total = amount(totalOf(leftovers), words);
  const item = (leftover: Leftover) => {
    const [name, size] = [leftoverName(leftover, words), amount(leftover, words)];
    const marked = leftover.estimated ? trans.__('about %1', size) : size;
    const what = size ? trans.__('%1: %2.', name, marked) : trans.__('%1.', name);
    return `${what} ${lossOf(leftover, words)}`.trim();
  };
  return {
    title: trans.__('Free memory in %1?', shortened(words.kernel(kernel), 48)),
    sentences: [
      total
        ? trans.__('This frees about %1.', total)
        : trans.__('How much this frees is known only afterwards.'),
      trans.__('Your variables are kept.'),
    ],
    items: leftovers.map(item),
  };
}

export function holderQuestion(
  kernel: KernelUsage,
  variable: Variable,
  leftovers: readonly Leftover[],
  words: Words,
): IQuestion {
  const { trans } = words;
  const { sentences, items } = deleteQuestion(kernel, variable, words);
  const [name, notebook] = [shortened(variable.names[0] ?? ''), shortened(words.kernel(kernel))];
  const left = isWorthFreeing(leftovers) && amount(totalOf(leftovers), words);
  return {
    title: trans.__('%1 holds %2 in %3', name, amount(variable, words), notebook),
    sentences: [
      ...sentences,
      left ? trans.__('Only %1 is left over from earlier cells.', left) : '',
    ],
    items,
  };
}

export function untracedQuestion(kernel: KernelUsage, size: number, words: Words): IQuestion {
  const { trans, format } = words;
  return {
    title: trans.__(
      '%1 in %2 could not be traced',
      format.bytes(size),
      shortened(words.kernel(kernel)),
    ),
    sentences: [
      trans.__('Libraries or their processes hold it, so only a restart may free it.'),
      ...restartQuestion(kernel, words).sentences,
    ],
  };
}

export function deleteQuestion(kernel: KernelUsage, variable: Variable, words: Words): IQuestion {
  const { trans } = words;
  const { names, shared_with: sharers } = variable;
  const size = amount(variable, words);
  const allNames =
    names.length < MOST_NAMES
      ? trans.__('%1 are names for the same object, and all are deleted.', inAList(names, words))
      : trans.__('All its names are deleted, among them %1.', inAList(names, words));
  let gain = trans.__('Deleting it frees about %1.', size);
  if (sharers.length) {
    gain = weightOf(variable) < MIB ? '' : trans.__('Deleting it frees up to %1.', size);
  }
  return {
    title: trans.__(
      'Delete %1 from %2?',
      shortened(names[0] ?? ''),
      shortened(words.kernel(kernel)),
    ),
    sentences: [
      names.length > 1 ? allNames : '',
      sharers.length
        ? trans.__(
            'It shares memory with %1. What is shared is not freed until those are deleted too.',
            inAList(sharers, words),
          )
        : '',
      gain,
      trans.__('To get it back, you must run the code that made it again.'),
    ],
    items: variable.pinned_by.map(kind => lossOfPin(kind, words)).filter(Boolean),
  };
}
