import type { IRemoteKernel } from '../model/remote/kernels';
import type { Preferences } from '../model/settings';
import { byUrgency, type Figures, fullestGpu, otherResources } from '../resources';
import { fraction } from '../text/format';
import type { Words } from '../text/words';
import type { Level, Usage } from '../tokens';

/** One resource as the status bar shows it. */
export interface IStatusItem {
  resource: string;
  label: string;
  level: Level;
  gauge?: number;
  note?: string;
  /**
   * Each figure with the number of characters to keep free for it, so that widths stay steady.
   * An optional one goes when the bar is short of room.
   */
  figures: { text: string; width: number; suffix?: string; optional?: boolean }[];
}

const SOON_SECONDS = 600;

/** With a remote kernel in front, its figures stand in for the server's. */
export function statusItems(
  usage: Usage,
  show: Preferences,
  words: Words,
  remote?: IRemoteKernel,
): IStatusItem[] {
  const figures = remote ? remote.reading : usage;
  return [...(figures ? mainItems(figures, show, words) : []), ...pressingItems(usage, words)];
}

function mainItems({ memory, cpu, gpus }: Figures, show: Preferences, words: Words): IStatusItem[] {
  const { trans, format } = words;
  const size = (used: number | null, limit: number | null) => {
    const text = format.bytesOf(used, limit);
    const width = format.bytesOf(limit, limit).used.length;
    return { text: text.used, width, suffix: ` / ${text.limit}` };
  };
  const items: IStatusItem[] = [];
  if (show.showMemory) {
    items.push({
      resource: 'memory',
      label: trans.__('Mem'),
      level: memory.level,
      gauge: fraction(memory.used, memory.limit),
      figures: [size(memory.used, memory.limit)],
      note: (memory.seconds_to_limit ?? Infinity) <= SOON_SECONDS ? words.forecast(memory) : '',
    });
  }
  if (show.showCpu) {
    const text = format.cores(cpu.used, cpu.limit);
    const width = format.cores(cpu.limit, cpu.limit).length;
    items.push({
      resource: 'cpu',
      label: trans.__('CPU'),
      level: cpu.level,
      figures: [{ text, width, suffix: ` / ${format.coreLimit(cpu.limit)}` }],
    });
  }
  const gpu = fullestGpu(gpus);
  if (show.showGpu && gpu) {
    items.push({
      resource: 'gpu',
      label: gpus.length > 1 ? trans.__('GPU %1', gpu.label) : trans.__('GPU'),
      level: gpu.level,
      figures: [
        { text: format.percent(gpu.utilization), width: 4.6, optional: gpu.memory_total !== null },
        ...(gpu.memory_total === null ? [] : [size(gpu.memory_used, gpu.memory_total)]),
      ],
    });
  }
  return items;
}

/** One of each kind, so that the bar has a greatest width. Traffic has room only as a warning. */
function pressingItems(usage: Usage, words: Words): IStatusItem[] {
  const items: IStatusItem[] = [];
  const pressing = otherResources(usage, words)
    .filter(({ key, level, matters }) => matters && (level !== 'ok' || key === 'deadline'))
    .sort(byUrgency);
  for (const { key, name, figures, level } of pressing) {
    const [resource = key] = key.split(' ');
    if (!items.some(item => item.resource === resource)) {
      const label = resource === 'disk' ? words.trans.__('Disk') : name;
      const text = resource === 'network' ? '' : figures;
      items.push({ resource, label, level, figures: [{ text, width: 0 }] });
    }
  }
  return items;
}

/** The one that the compact form keeps: the first of those in most trouble. */
export function mostUrgent(items: IStatusItem[]): IStatusItem | undefined {
  return [...items].sort(byUrgency)[0];
}
