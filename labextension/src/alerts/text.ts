import type { Words } from '../words';

export interface IExplanation {
  /** Short enough for a notification. */
  headline: string;
  advice: string[];
  /** Whether the guard might have prevented it. */
  guardWouldHelp: boolean;
}

export function variablesAreGone({ trans }: Words): string {
  return trans.__('Its variables are gone.');
}

export function useLess({ trans }: Words): string {
  return trans.__('Try loading less data at a time, or deleting variables once they are used.');
}

export function nameOf(paths: string[], words: Words): string {
  return paths.length ? shortened(words.kernel({ paths, name: '' })) : words.trans.__('A kernel');
}

/** Keeps a name from using up a notification. Both ends stay, since they tell files apart. */
export function shortened(name: string, longest = 32): string {
  const characters = [...name];
  return characters.length <= longest
    ? name
    : `${characters.slice(0, longest - 11).join('')}…${characters.slice(-10).join('')}`;
}
