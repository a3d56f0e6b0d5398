import { GIB, MIB, UNKNOWN } from '../../text/format';
import type { Words } from '../../text/words';
import type { History, Usage } from '../../tokens';

const NOTICEABLE_RATE = 100_000;

type Column = (number | null)[];

/** What one chart shows. */
export interface IChartSpec {
  id: string;
  title: string;
  lines: { label: string; values: Column }[];
  /** Spikes that rose above the first line between samples. */
  peaks?: Column;
  limits?: Column;
  text: (value: number | null) => string;
  /** Axis ticks fall on round multiples of this. */
  unit: (top: number) => number;
  showsIncidents?: boolean;
}

export function chartSpecs(history: History, usage: Usage, words: Words): IChartSpec[] {
  const { trans, format } = words;
  const column = (name: string): Column => history[name] ?? history.time.map(() => null);
  const one = (title: string, name: string) => ({
    id: name,
    title,
    lines: [{ label: title, values: column(name) }],
  });
  const bytes = {
    text: (value: number | null) => format.bytes(value),
    unit: (top: number) => (top < GIB ? MIB : GIB),
  };
  const constant = (value: number) => history.time.map(() => value);
  const specs: IChartSpec[] = [
    {
      ...one(trans.__('Memory'), 'memory_used'),
      ...bytes,
      peaks: history.memory_peak,
      limits: column('memory_limit'),
      showsIncidents: true,
    },
    {
      ...one(trans.__('CPU'), 'cpu_used'),
      limits: column('cpu_limit'),
      text: value => format.coreLimit(value === null ? null : Number(value.toFixed(2))),
      unit: () => 1,
    },
  ];
  const gpuLines = (figure: string) =>
    usage.gpus.map(({ label }) => ({
      label: trans.__('GPU %1', label),
      values: column(`gpu${label}_${figure}`),
    }));
  const gpuMemory = Math.max(0, ...usage.gpus.map(gpu => gpu.memory_total ?? 0));
  if (gpuMemory) {
    const title = trans.__('GPU memory');
    specs.push({
      id: 'gpu_memory',
      title,
      lines: gpuLines('memory_used'),
      limits: constant(gpuMemory),
      ...bytes,
    });
  }
  if (usage.gpus.some(gpu => gpu.utilization !== null)) {
    specs.push({
      id: 'gpu_utilization',
      title: trans.__('GPU busy'),
      lines: gpuLines('utilization'),
      limits: constant(1),
      text: value => format.percent(value),
      unit: () => 1,
    });
  }
  // The rest get a chart once they have been over half full, or busy, in the span shown.
  const notable = (spec: IChartSpec, floor: number) => ((peakOf(spec) ?? 0) > floor ? [spec] : []);
  for (const { path, used, available } of usage.disks) {
    const room = (used ?? 0) + (available ?? Infinity);
    const spec = {
      ...one(trans.__('Disk %1', path), `disk_used:${path}`),
      ...bytes,
      limits: constant(room),
    };
    specs.push(...notable(spec, Math.max(room / 2, room - 10 * GIB)));
  }
  const threadLimit = usage.pids.limit ?? Infinity;
  const threads = {
    ...one(trans.__('Threads'), 'pids_used'),
    limits: constant(threadLimit),
    text: (value: number | null) => String(value ?? UNKNOWN),
    unit: () => 1,
  };
  const network = {
    id: 'network',
    title: trans.__('Network'),
    lines: [
      { label: trans.__('Received'), values: column('network_receive_rate') },
      { label: trans.__('Sent'), values: column('network_send_rate') },
    ],
    text: (value: number | null) => format.rate(value),
    unit: () => 1000,
  };
  return [...specs, ...notable(threads, threadLimit / 2), ...notable(network, NOTICEABLE_RATE)];
}

function highest(...columns: (Column | undefined)[]): number | null {
  const known = columns.flatMap(values => values ?? []).filter(value => value !== null);
  return known.length ? known.reduce((a, b) => Math.max(a, b)) : null;
}

export function peakOf(spec: IChartSpec): number | null {
  return highest(spec.peaks, ...spec.lines.map(line => line.values));
}

/** The top of the axis. A far-off limit is left out, or it would flatten the line to nothing. */
export function axisTop(spec: IChartSpec): number {
  const peak = peakOf(spec) ?? 0;
  const limit = highest(spec.limits) ?? 0;
  const limitFits = limit <= Math.max(peak * 8, spec.unit(limit) * 4);
  return (limitFits ? Math.max(limit, peak) * 1.08 : peak * 1.3) || spec.unit(0);
}

/** Two to four round values from zero up. */
export function ticks(top: number, unit: number): number[] {
  const rough = top / unit / 3;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find(factor => factor * power >= rough) ?? 10) * power * unit;
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, index) => index * step);
}
