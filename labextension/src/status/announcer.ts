import type { IContext } from '../model/context';
import { remoteKernels } from '../model/remote';
import type { Level } from '../tokens';
import { headlines, remoteHeadlines } from './hover-text';

/** Tells screen readers of each change of level, even with notifications off. */
export function announceLevels({ monitor, words }: IContext): void {
  const region = document.body.appendChild(document.createElement('div'));
  region.className = 'jp-ResourceAnnouncer';
  region.setAttribute('role', 'status');
  let levels = new Map<string, Level>();
  monitor.changed.connect(({ usage }) => {
    const ofRemote = remoteKernels({ monitor }).flatMap(each =>
      remoteHeadlines(each, words).map(({ key, level, text }) => ({
        key: `${each.kernel.id} ${key}`,
        level,
        text: `${words.kernel(each.kernel)}: ${text}`,
      })),
    );
    const lines = [...(usage ? headlines(usage, words) : []), ...ofRemote];
    const changed = lines.filter(({ key, level }) => level !== (levels.get(key) ?? 'ok'));
    levels = new Map(lines.map(({ key, level }) => [key, level]));
    if (changed.length) {
      region.textContent = changed.map(({ text }) => text).join('. ');
    }
  });
}
