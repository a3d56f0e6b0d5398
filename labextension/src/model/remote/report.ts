import type { CpuUsage, GpuUsage, MemoryUsage, Usage } from '../../tokens';

/** A kernel's report on itself. Any code in the kernel can send one, so every field is checked. */
export interface IReport extends Pick<Usage, 'memory' | 'cpu' | 'gpus' | 'problems'> {
  version: typeof VERSION;
  /** Seconds on the kernel's own steady clock. */
  clock: number;
  /** False in the last report of a cell. */
  running: boolean;
  /** True in the report that it sends as the extension is unloaded. */
  unloaded: boolean;
  /** Whether a server on its machine measures it too. */
  beside_server: boolean;
}

const VERSION = 1;
const MOST_GPUS = 64;
const MOST_PROBLEMS = 5;
const MOST_CORES = 1e6;
const SOURCES = [
  'cgroup',
  'affinity',
  'host',
  'commit',
  'config',
  'environment',
  'slurm',
  'pbs',
  'lsf',
  'grid_engine',
] as const;
const LEVELS = ['ok', 'warning', 'critical'] as const;

/** Returns null if the content is not a report that we can read. An absurd figure becomes null. */
export function parseReport(content: unknown): IReport | null {
  const report = new Fields(content);
  const clock = report.number('clock');
  const [memory, cpu] = [report.object('memory'), report.object('cpu')];
  const sources = [memory.word('source', SOURCES), cpu.word('source', SOURCES)] as const;
  if (report.number('version') !== VERSION || clock === null || !sources[0] || !sources[1]) {
    return null;
  }
  return {
    version: VERSION,
    clock,
    running: report.flag('running'),
    unloaded: report.flag('unloaded'),
    beside_server: report.flag('beside_server'),
    memory: parseMemory(memory, sources[0]),
    cpu: parseCpu(cpu, sources[1]),
    gpus: report.list('gpus', MOST_GPUS).map(parseGpu),
    problems: report.list('problems', MOST_PROBLEMS).map(problem => ({
      source: problem.text('source', 60) ?? '',
      message: problem.text('message', 300) ?? '',
    })),
  };
}

function parseMemory(fields: Fields, source: MemoryUsage['source']): MemoryUsage {
  return {
    ...fields.numbers('used', 'limit', 'own', 'available', 'peak', 'cache', 'shared', 'swap'),
    ...fields.numbers('seconds_to_limit', 'swap_available', 'guarantee'),
    ...parseStanding(fields),
    source,
    available_source: fields.word('available_source', SOURCES) ?? null,
    kills: fields.flag('kills'),
    pressure: fields.word('pressure', LEVELS) ?? null,
    oom_group: fields.flag('oom_group'),
    fastest_growing: null,
  };
}

function parseCpu(fields: Fields, source: CpuUsage['source']): CpuUsage {
  return {
    ...parseStanding(fields),
    source,
    used: fields.number('used', MOST_CORES),
    limit: fields.number('limit', MOST_CORES),
    throttled: fields.number('throttled', 1),
    busy_threads: fields.number('busy_threads', MOST_CORES),
    guarantee: fields.number('guarantee', MOST_CORES),
    machine_cores: fields.number('machine_cores', MOST_CORES),
    others: fields.number('others', MOST_CORES),
  };
}

function parseStanding(fields: Fields) {
  return {
    enforced: fields.flag('enforced'),
    scope: fields.word('scope', ['cgroup'] as const) ?? ('processes' as const),
    level: fields.word('level', LEVELS) ?? 'ok',
    biggest_consumer: null,
  };
}

function parseGpu(fields: Fields, place: number): GpuUsage {
  return {
    ...fields.numbers('memory_used', 'memory_total', 'memory_own', 'memory_others', 'mig_index'),
    index: fields.number('index', 999) ?? place,
    label: /^\d+(\.\d+)?$/.exec(fields.text('label', 7) ?? '')?.[0] ?? String(place),
    uuid: null,
    preallocated: fields.flag('preallocated'),
    name: fields.text('name', 60),
    utilization: fields.number('utilization', 1),
    temperature: fields.number('temperature', 999),
    power: fields.number('power', 1e5),
    power_limit: fields.number('power_limit', 1e5),
    level: fields.word('level', LEVELS) ?? 'ok',
    best_to_free: null,
    biggest_consumer: null,
  };
}

class Fields {
  private readonly values: Record<string, unknown>;

  constructor(values: unknown) {
    this.values = (typeof values === 'object' && values ? values : {}) as Record<string, unknown>;
  }

  number(name: string, highest = 2 ** 53): number | null {
    const value = this.values[name];
    return typeof value === 'number' && value >= 0 && value <= highest ? value : null;
  }

  numbers<Name extends string>(...names: Name[]): Record<Name, number | null> {
    const entries = names.map(name => [name, this.number(name)]);
    return Object.fromEntries(entries) as Record<Name, number | null>;
  }

  flag(name: string): boolean {
    return this.values[name] === true;
  }

  word<Word>(name: string, choices: readonly Word[]): Word | undefined {
    return choices.find(choice => choice === this.values[name]);
  }

  /** Removes line breaks and control characters, which could reorder the text around them. */
  text(name: string, longest: number): string | null {
    const value = this.values[name];
    return typeof value === 'string' ? value.slice(0, longest).replace(/\p{C}/gu, ' ') : null;
  }

  object(name: string): Fields {
    return new Fields(this.values[name]);
  }

  list(name: string, most: number): Fields[] {
    const value = this.values[name];
    return Array.isArray(value) ? value.slice(0, most).map(each => new Fields(each)) : [];
  }
}
