import { Readings } from './readings';
import { parseReport } from './report';

const KEY = 'jupyter-resource-monitor:readings';

/** Returns readings by kernel ID that survive a reload, as an idle kernel won't report again. */
export function storedReadings(): Map<string, Readings> {
  const readings = new Map<string, Readings>();
  try {
    const storage = sessionStorage;
    window.addEventListener('pagehide', () => storage.setItem(KEY, JSON.stringify([...readings])));
    const stored = JSON.parse(storage.getItem(KEY) ?? '[]') as [string, Readings][];
    storage.removeItem(KEY); // Otherwise a tab that later crashes would restore these old ones.
    for (const [id, { latest, session, takenAt }] of stored) {
      const report = parseReport(latest);
      if (report && takenAt > 0) {
        readings.set(id, Object.assign(new Readings(report, session, takenAt), { heard: false }));
      }
    }
  } catch {
    // Storage is off or damaged, and the next cell brings a new report.
  }
  return readings;
}
