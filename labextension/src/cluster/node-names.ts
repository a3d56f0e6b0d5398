/** About what fits on one line of the table. */
const SHORT_ENOUGH = 14;

/** Gives a function that leaves out of a long name the words that all the names begin or end with. */
export function withoutCommonWords(names: string[]): (name: string) => string {
  const split = (name: string) => name.split(/([-.])/);
  const all = [...new Set(names)].map(split);
  const common = (at: (place: number) => number) => {
    let count = 0;
    const agree = (parts: string[]) => parts.at(at(count)) === all[0]?.at(at(count));
    while (all.length > 1 && all.every(agree)) {
      count++;
    }
    return count;
  };
  const [start, end] = [common(place => place), common(place => -1 - place)];
  return name => {
    const parts = split(name);
    const rest = parts.slice(start, parts.length - end).join('');
    return name.length > SHORT_ENOUGH && rest && names.includes(name)
      ? `${start ? '…' : ''}${rest}${end ? '…' : ''}`
      : name;
  };
}
