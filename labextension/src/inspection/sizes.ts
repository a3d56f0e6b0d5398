import type { Inspection, Leftover, Variable } from '../model/api';
import { MIB } from '../text/format';
import type { Words } from '../text/words';

export type Sized = Pick<Leftover, 'size' | 'gpu_size' | 'estimated'>;

/** A kernel that has done nothing has a few MiB left over, and less than this changes nothing. */
const WORTH_FREEING = 10 * MIB;
const USUAL_LIBRARIES = 256 * MIB;
const MOST_LISTED = 8;

/** An unknown size adds nothing. The total is unknown only if every size is. */
export function totalOf(parts: readonly Sized[]): Sized {
  const sum = (sizes: (number | null)[]) => {
    const known = sizes.filter(size => size !== null);
    return known.length ? known.reduce((a, b) => a + b) : null;
  };
  return {
    size: parts.length ? sum(parts.map(part => part.size)) : 0,
    gpu_size: sum(parts.map(part => part.gpu_size)),
    estimated: parts.some(part => part.estimated || part.size === null),
  };
}

export function weightOf({ size, gpu_size: gpuSize }: Sized): number {
  return (size ?? 0) + (gpuSize ?? 0);
}

/** Where a size is unknown, only freeing would tell, so that is worth a try. */
export function isWorthFreeing(parts: readonly Sized[]): boolean {
  return parts.some(({ size }) => size === null) || weightOf(totalOf(parts)) >= WORTH_FREEING;
}

/** The biggest variable, if freeing what is left over would change little beside it. */
export function mainHolder({ variables: [biggest], leftovers }: Inspection): Variable | undefined {
  const isLarge = biggest && isWorthFreeing([biggest]);
  return isLarge && weightOf(biggest) > weightOf(totalOf(leftovers)) * 4 ? biggest : undefined;
}

/** What neither variables nor leftovers hold, if that is most of it and more than libraries take. */
export function untraced({ memory, unexplained }: Inspection): number {
  return (unexplained ?? 0) > Math.max((memory ?? 0) / 2, USUAL_LIBRARIES) ? unexplained! : 0;
}

/** Closing widgets loses something on screen, so that is offered only if it frees much. */
export function toFree({ leftovers }: Inspection): Leftover[] {
  return leftovers.filter(each => each.kind !== 'widgets' || isWorthFreeing([each]));
}

/** Splits the variables into those that the panel lists, and the count and size of the others. */
export function splitVariables(
  { variables, omitted, omitted_size: omittedSize }: Inspection,
  listAll: boolean,
): { listed: Variable[]; others: Sized & { count: number } } {
  const large = variables.filter(each => weightOf(each) >= MIB);
  // What two variables share counts under one, but is freed only when both are deleted.
  const sharers = new Set(large.flatMap(each => each.shared_with));
  const isNotable = (each: Variable) => large.includes(each) || sharers.has(each.names[0] ?? '');
  const listed = listAll ? variables : variables.filter(isNotable).slice(0, MOST_LISTED);
  const unlisted = variables.filter(each => !listed.includes(each));
  const total = totalOf([...unlisted, { size: omittedSize, gpu_size: null, estimated: false }]);
  return { listed, others: { ...total, count: unlisted.length + omitted } };
}

/** `277 MiB`, or `about 277 MiB` for an estimate. */
export function markedSize(size: number | null, estimated: boolean, words: Words): string {
  const text = words.format.bytes(size);
  return estimated && size !== null && size >= MIB ? words.trans.__('about %1', text) : text;
}

/** `277 MiB`, `2 GiB of GPU memory`, or both. It is empty if neither is known. */
export function amount(
  { size, gpu_size: gpuSize }: Omit<Sized, 'estimated'>,
  words: Words,
): string {
  const { trans, format } = words;
  if (!gpuSize) {
    return size === null ? '' : format.bytes(size);
  }
  return size !== null && size >= MIB
    ? trans.__('%1, and %2 of GPU memory', format.bytes(size), format.bytes(gpuSize))
    : trans.__('%1 of GPU memory', format.bytes(gpuSize));
}
