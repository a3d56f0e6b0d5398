import type { IContext } from '../model/context';

/** While something is paused, the browser tab says so. In a hidden tab, nothing else is in view. */
export function markTabTitle({ monitor, words }: IContext): void {
  const mark = `${words.trans.__('(Paused)')} `;
  const isPaused = monitor.connection === 'live' && monitor.usage?.guard.paused.length;
  if (isPaused && !document.title.startsWith(mark)) {
    document.title = mark + document.title;
  } else if (!isPaused && document.title.startsWith(mark)) {
    document.title = document.title.slice(mark.length);
  }
}
