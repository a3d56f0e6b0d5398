import type { History } from '../tokens';

type Column = (number | null)[];

/**
 * Adds the newer of `rows` to `history`, and drops what is older than `since`. As on the server,
 * samples share a row until it covers `rowSeconds`, and that row holds each figure's maximum.
 */
export function extendHistory(
  history: History,
  rows: History,
  { since, rowSeconds }: { since: number; rowSeconds: number },
): History {
  const first = history.time.filter(time => time < since).length;
  const [old, added] = [history, rows] as Record<string, Column | undefined>[];
  const names = Object.keys({ ...history, ...rows }).filter(name => !/^(time|step)$/.test(name));
  const time = history.time.slice(first);
  const step = history.step.slice(first);
  // A figure that is new, such as a disk's, is unknown in the earlier rows.
  const figures = names.map(name => old?.[name]?.slice(first) ?? time.map(() => null));
  rows.time.forEach((now, row) => {
    const [then = -Infinity, covered = null] = [time.at(-1), step.at(-1)];
    if (now <= then) {
      return;
    }
    const ownStep = rows.step[row] ?? null;
    const merged = covered !== null && ownStep !== null && covered + now - then < rowSeconds;
    const place = time.length - (merged ? 1 : 0);
    time[place] = now;
    step[place] = merged ? covered + now - then : ownStep;
    figures.forEach((column, index) => {
      const both = [column[place], added?.[names[index]!]?.[row]];
      const known = both.filter(each => typeof each === 'number');
      column[place] = known.length ? Math.max(...known) : null;
    });
  });
  const columns = Object.fromEntries(names.map((name, index) => [name, figures[index]]));
  return { ...columns, time, step } as History;
}
