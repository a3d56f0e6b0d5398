import type { IResourceMonitor, Level } from '../tokens';
import type { Words } from '../words';
import { headlines } from './details';

/** Tells screen readers of each change of level, even with notifications off. */
export function announceLevels(monitor: IResourceMonitor, words: Words): void {
  const region = document.body.appendChild(document.createElement('div'));
  region.className = 'jp-ResourceAnnouncer';
  region.setAttribute('role', 'status');
  let levels: Level[] = [];
  monitor.changed.connect(({ usage }) => {
    const lines = usage ? headlines(usage, words) : [];
    const changed = lines.filter(({ level }, index) => level !== (levels[index] ?? 'ok'));
    levels = lines.map(({ level }) => level);
    if (changed.length) {
      region.textContent = changed.map(({ text }) => text).join('. ');
    }
  });
}
