/** About this many characters fit on one line of the table. */
const SHORT_ENOUGH = 14;

/** Returns a function that drops from a long name the words that begin or end every name. */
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
