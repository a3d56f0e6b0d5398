import type { IResourceMonitor, Level } from '../tokens';
import type { Words } from '../words';
import { headlines } from './details';

/** Tells screen readers of each change of level, even with notifications off. */
export function announceLevels(monitor: IResourceMonitor, words: Words): void {
  const region = document.body.appendChild(document.createElement('div'));
  region.className = 'jp-ResourceAnnouncer';
  region.setAttribute('role', 'status');
  let levels = new Map<string, Level>();
  monitor.changed.connect(({ usage }) => {
    const lines = usage ? headlines(usage, words) : [];
    const changed = lines.filter(({ key, level }) => level !== (levels.get(key) ?? 'ok'));
    levels = new Map(lines.map(({ key, level }) => [key, level]));
    if (changed.length) {
      region.textContent = changed.map(({ text }) => text).join('. ');
    }
  });
}
