import { Readings } from './readings';

const KEY = 'jupyter-resource-monitor:readings';

/**
 * Returns readings by kernel ID that survive a reload, as an idle kernel won't report again. Those
 * from before the reload are added a moment later, and then `onRestored` is called.
 */
export function storedReadings(onRestored: () => void): Map<string, Readings> {
  const readings = new Map<string, Readings>();
  // If storage is off or damaged, the next cell brings a new report.
  keep(readings).then(onRestored, () => undefined);
  return readings;
}

async function keep(readings: Map<string, Readings>): Promise<void> {
  const storage = sessionStorage;
  window.addEventListener('pagehide', () => storage.setItem(KEY, JSON.stringify([...readings])));
  const stored = JSON.parse(storage.getItem(KEY) ?? '[]') as [string, Readings][];
  storage.removeItem(KEY); // Otherwise a tab that later crashes would restore these old ones.
  for (const [id, { latest, session, takenAt }] of stored) {
    const report = (await import('./report')).parseReport(latest);
    if (report && takenAt > 0 && !readings.has(id)) {
      readings.set(id, Object.assign(new Readings(report, session, takenAt), { heard: false }));
    }
  }
}
