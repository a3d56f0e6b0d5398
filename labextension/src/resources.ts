import { fraction } from './text/format';
import type { Words } from './text/words';
import type { DiskUsage, GpuUsage, Level, Usage } from './tokens';

/** One resource in words, for any view. */
export interface IResource {
  /** Tells it from the others, and starts with its kind. */
  key: string;
  name: string;
  figures: string;
  level: Level;
  /** How full it is, if it has a limit. */
  fraction?: number;
  notes: string[];
  /** False while it deserves no room. */
  matters: boolean;
}

const COUNTDOWN_SECONDS = 3600;
const SEVERITY = { ok: 0, warning: 1, critical: 2 };

/** What a remote kernel reports too. */
export type Figures = Pick<Usage, 'memory' | 'cpu' | 'gpus'> &
  Partial<Pick<Usage, 'time' | 'processes_time'>>;

export function memoryResource(
  figures: Figures,
  words: Words,
  used = figures.memory.used,
): IResource {
  const { memory, time = 0, processes_time: processesTime = time } = figures;
  return {
    key: 'memory',
    name: words.trans.__('Memory'),
    figures: words.format.bytesOfInWords(used, memory.limit),
    level: memory.level,
    fraction: fraction(used, memory.limit),
    notes: [
      words.memoryLimit(memory),
      ...words.memoryCaveats(memory),
      words.lag(time - processesTime),
    ],
    matters: true,
  };
}

export function cpuResource({ cpu }: Figures, words: Words): IResource {
  return {
    key: 'cpu',
    name: words.trans.__('CPU'),
    figures: words.cpuUse(cpu),
    level: cpu.level,
    fraction: fraction(cpu.used, cpu.limit),
    notes: [words.cpuLimit(cpu), words.throttling(cpu)],
    matters: true,
  };
}

export function gpuResource(gpu: GpuUsage, words: Words): IResource {
  const { trans, format } = words;
  const { memory_own: own, memory_others: others } = gpu;
  let whose = '';
  if (own !== null && others !== null) {
    const sizes = [format.bytes(own), format.bytes(others)];
    whose = words.remote
      ? trans.__('This kernel holds %1, and others %2.', ...sizes)
      : trans.__('This server holds %1, and others %2.', ...sizes);
  } else if (gpu.memory_used) {
    whose = trans.__('The driver does not tell whose that memory is.');
  }
  const vitals = [
    gpu.temperature !== null && trans.__('%1 °C', gpu.temperature),
    gpu.power !== null && trans.__('%1 W', Math.round(gpu.power)),
  ];
  return {
    key: `gpu ${gpu.label}`,
    name: words.gpuName(gpu),
    figures: words.gpuUse(gpu),
    level: gpu.level,
    fraction: gpu.memory_total === null ? undefined : fraction(gpu.memory_used, gpu.memory_total),
    notes: [whose, vitals.filter(Boolean).join(', ')],
    matters: true,
  };
}

/** The deadline, disks, threads and network: those that are usually of no concern. */
export function otherResources(usage: Usage, words: Words): IResource[] {
  const { trans, format } = words;
  const { deadline, pids, network } = usage;
  const resources = usage.disks.map(disk => diskResource(disk, usage.time, words));
  if (deadline) {
    const left = deadline.time - usage.time;
    const when = new Date(deadline.time * 1000).toLocaleString([], {
      dateStyle: 'medium',
      timeStyle: 'short',
    });
    resources.unshift({
      key: 'deadline',
      name: trans.__('Time left'),
      figures: format.countdown(left),
      level: deadline.level,
      notes: [
        deadline.source === 'slurm'
          ? trans.__('The Slurm job ends on %1.', when)
          : trans.__('The server will be stopped on %1.', when),
        deadline.temporary_storage ? trans.__('Its files go with it: download what you need.') : '',
      ],
      matters: left <= COUNTDOWN_SECONDS,
    });
  }
  if (pids.limit !== null || pids.level !== 'ok') {
    resources.push({
      key: 'pids',
      name: trans.__('Threads'),
      figures:
        pids.used === null || pids.limit === null
          ? trans.__('not measured')
          : trans.__('%1 of %2', pids.used, pids.limit),
      level: pids.level,
      fraction: fraction(pids.used, pids.limit),
      notes: [trans.__('At the limit, new threads and processes fail to start.')],
      matters: pids.level !== 'ok',
    });
  }
  if (network.scope !== null) {
    resources.push({
      key: 'network',
      name: trans.__('Network'),
      figures: words.traffic(network.receive_rate, network.send_rate),
      level: network.level,
      notes: [
        network.unexplained
          ? trans.__('This goes on while nothing on this server is working.')
          : '',
        network.scope === 'host'
          ? trans.__("It is the whole machine's traffic.")
          : trans.__("It is the whole container's traffic."),
      ],
      matters: network.unexplained,
    });
  }
  return resources;
}

export function mainResources(figures: Figures, words: Words): IResource[] {
  return [
    memoryResource(figures, words),
    cpuResource(figures, words),
    ...figures.gpus.map(gpu => gpuResource(gpu, words)),
  ];
}

export function byUrgency(a: { level: Level }, b: { level: Level }): number {
  return SEVERITY[b.level] - SEVERITY[a.level];
}

export function fullestGpu(gpus: GpuUsage[]): GpuUsage | undefined {
  const fullness = (gpu: GpuUsage) => fraction(gpu.memory_used, gpu.memory_total);
  return [...gpus].sort((a, b) => byUrgency(a, b) || fullness(b) - fullness(a))[0];
}

export function isShortOfInodes(disk: DiskUsage): boolean {
  // Where the space is unknown, a few files must not be taken for the cause of the level.
  const toBeat = Math.max(spaceFraction(disk), 0.5);
  return disk.level !== 'ok' && fraction(disk.inodes_used, disk.inodes_limit) > toBeat;
}

function spaceFraction({ used, available }: DiskUsage): number {
  return fraction(used, available === null ? null : (used ?? 0) + available);
}

function diskResource(disk: DiskUsage, now: number, words: Words): IResource {
  const { trans, format } = words;
  let figures = trans.__('%1 free', format.bytes(disk.available));
  if (isShortOfInodes(disk)) {
    figures = trans.__('%1 of %2 files', disk.inodes_used, disk.inodes_limit);
  } else if (disk.available === null) {
    figures =
      disk.used === null || disk.level !== 'ok' ? trans.__('not measured') : trans.__('no limit');
  }
  const use = format.bytesOfInWords(disk.used, disk.limit);
  return {
    key: `disk ${disk.path}`,
    name: trans.__('Disk %1', disk.path),
    figures,
    level: disk.level,
    fraction:
      disk.available === null
        ? undefined
        : isShortOfInodes(disk)
          ? fraction(disk.inodes_used, disk.inodes_limit)
          : spaceFraction(disk),
    notes: [
      disk.limit === null || disk.used === null
        ? ''
        : disk.source === 'quota'
          ? trans.__('%1 of the quota used.', use)
          : trans.__('%1 used.', use),
      words.age(disk.time, now),
      disk.shared && disk.source !== 'quota'
        ? trans.__('It is shared: these figures cover all its users.')
        : '',
    ],
    matters: disk.level !== 'ok',
  };
}
