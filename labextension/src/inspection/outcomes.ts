import { type Freed, statusOf, type Variable } from '../model/api';
import { type IResult, isOutOfDate } from '../model/inspections';
import { MIB } from '../text/format';
import { shortened } from '../text/names';
import type { Words } from '../text/words';
import type { KernelUsage } from '../tokens';
import { amount, isWorthFreeing, type Sized, weightOf } from './sizes';

/** What a notification says. `asHoped` is false if much less was freed than the question said. */
export interface IOutcome {
  message: string;
  asHoped: boolean;
}

export function stillHolds(variable: Variable, words: Words): string {
  const name = shortened(variable.names[0] ?? '', 20);
  return words.trans.__('Its biggest variable, %1, still holds %2.', name, amount(variable, words));
}

export function afterFree(name: string, reply: Freed, hoped: Sized, words: Words): IOutcome {
  const { trans } = words;
  const freed = sizeFreed(reply);
  if (freed.size === null && !freed.gpu_size) {
    const message = trans.__('%1 has let go of what was left over. The amount is not known.', name);
    return { message, asHoped: true };
  }
  if (hoped.gpu_size && freed.gpu_size === null) {
    const size = words.format.bytes(freed.size);
    const message = trans.__('Freed %1 in %2. The change in GPU memory is not known.', size, name);
    return { message, asHoped: true };
  }
  if (weightOf(freed) < MIB) {
    return { message: trans.__('No memory could be freed in %1.', name), asHoped: false };
  }
  const asHoped = isAsHoped(freed, hoped);
  const message = asHoped
    ? trans.__('Freed %1 in %2.', amount(freed, words), name)
    : trans.__('Freed only %1 in %2, which is less than expected.', amount(freed, words), name);
  return { message, asHoped };
}

export function afterDelete(variable: string, reply: Freed, hoped: Sized, words: Words): IOutcome {
  const { trans } = words;
  const [name, freed] = [shortened(variable), sizeFreed(reply)];
  const isHeld = reply.still_held.length > 0;
  const sentences = [
    isHeld
      ? trans.__('Deleted %1, but something else still holds its memory.', name)
      : trans.__('Deleted %1.', name),
  ];
  if (weightOf(freed) >= MIB) {
    const size = amount(freed, words);
    sentences.push(
      isHeld ? trans.__('%1 of other memory was freed.', size) : trans.__('This freed %1.', size),
    );
  } else if (freed.size !== null && !isHeld && !hoped.gpu_size) {
    sentences.push(trans.__('This freed less than 1 MiB.'));
  }
  return { message: sentences.join(' '), asHoped: !isHeld && isAsHoped(freed, hoped) };
}

export function ageOf(result: IResult, kernel: KernelUsage | undefined, words: Words): string {
  const { trans, format } = words;
  const seconds = Date.now() / 1000 - result.time;
  const age = format.roughly(Math.max(seconds, 1));
  if (isOutOfDate(result, kernel)) {
    const held = result.inspection.memory;
    return held === null
      ? trans.__('Out of date: from %1 ago', age)
      : trans.__('Out of date: from %1 ago, when it held %2', age, format.bytes(held));
  }
  return seconds < 10 ? trans.__('Measured just now') : trans.__('Measured %1 ago', age);
}

export function whyItFailed(error: unknown, kernel: KernelUsage | undefined, words: Words): string {
  const { trans } = words;
  switch (statusOf(error)) {
    case 409:
      return kernel?.paused
        ? trans.__(
            'The kernel is paused, so it cannot answer. Free memory elsewhere, or restart it.',
          )
        : trans.__('The kernel was busy. Try again when its cell has ended, or interrupt it.');
    case 422:
      return trans.__('Looking inside this kind of kernel is not supported.');
    case 404:
      return trans.__('The kernel has ended, or no longer has that variable.');
    case 401:
    case 403:
      return trans.__('The server refused, because you may not run code in this kernel.');
    case 504:
      return trans.__('The kernel did not answer in time. It may still be working on the request.');
    case null:
      return trans.__('The server did not answer.');
    default:
      return (error as Error).message;
  }
}

function sizeFreed({ freed, gpu_freed: gpuFreed }: Freed): Sized {
  return { size: freed, gpu_size: gpuFreed, estimated: false };
}

/** Only the kinds of memory that were measured are compared. */
function isAsHoped(freed: Sized, hoped: Sized): boolean {
  const comparable = {
    ...hoped,
    size: freed.size === null ? 0 : (hoped.size ?? 0),
    gpu_size: freed.gpu_size === null ? 0 : hoped.gpu_size,
  };
  return !isWorthFreeing([comparable]) || weightOf(freed) >= weightOf(comparable) / 2;
}
