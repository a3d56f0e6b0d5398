import { fraction } from '../text/format';
import type { Words } from '../text/words';
import type { CpuUsage } from '../tokens';
import { column, oneLine } from './helpers';
import type { IResource } from './resource';

const NOTICEABLE_CORES = 0.5;

export const cpu: IResource<CpuUsage> = {
  main: { setting: 'showCpu' },

  lines: (cpu, words) => [
    {
      key: 'cpu',
      name: words.trans.__('CPU'),
      figures: words.cpuUse(cpu),
      level: cpu.level,
      fraction: fraction(cpu.used, cpu.limit),
      takenByOthers: fraction(takenByOthers(cpu), cpu.limit),
      notes: [
        aboutLimit(cpu, words),
        aboutOthers(cpu, words),
        aboutGuarantee(cpu, words),
        throttling(cpu, words),
      ],
      matters: true,
    },
  ],

  statusItem({ used, limit, level: own }, { trans, format }, { slowdown }) {
    const level = slowdown?.cause === 'throttled' ? 'ok' : own; // Its item says the same.
    const [text, width] = [format.cores(used, limit), format.cores(limit, limit).length];
    const figures = [{ text, width, suffix: ` / ${format.coreLimit(limit)}` }];
    return { key: 'cpu', label: trans.__('CPU'), level, figures };
  },

  /** Work that only fills its share of the CPU is no problem, but too many workers are. */
  warnings(cpu, words) {
    const { trans } = words;
    const { level, limit, busy_threads: threads, biggest_consumer: consumer } = cpu;
    const cores = inCores(limit, words);
    const sentences = [
      trans.__('%1 busy threads are sharing %2.', threads, cores),
      trans.__('Fewer workers may be faster.'),
    ];
    const warning = { key: 'cpu', level, sentences, consumer, isAboutCell: true };
    return limit !== null && (threads ?? 0) > Math.ceil(limit) ? [warning] : [];
  },

  charts: (_, { trans, format }, history) => [
    {
      ...oneLine(history, 'cpu_used', trans.__('CPU')),
      limits: column(history, 'cpu_limit'),
      text: value => format.coreLimit(value === null ? null : Number(value.toFixed(2))),
    },
  ],
};

function aboutLimit({ source, limit }: CpuUsage, words: Words): string {
  const { trans } = words;
  switch (source) {
    case 'host':
      return words.remote
        ? trans.__("The limit is its machine's cores.")
        : trans.__("The limit is this machine's cores.");
    case 'affinity':
    case 'cgroup':
      return trans.__(
        'You may use up to %1. Work that needs more has to wait.',
        inCores(limit, words),
      );
    default:
      return [
        words.declaredLimit(source, inCores(limit, words)),
        trans.__('Going over may or may not slow your work down.'),
      ].join(' ');
  }
}

function inCores(limit: number | null, { trans, format }: Words): string {
  return trans._n('%2 core', '%2 cores', limit === 1 ? 1 : 2, format.coreLimit(limit));
}

/** The part of our limit that other programs are using, beyond the cores that it leaves them. */
function takenByOthers({ others, limit, machine_cores: cores }: CpuUsage): number {
  return Math.max((others ?? 0) - Math.max((cores ?? 0) - (limit ?? 0), 0), 0);
}

function aboutOthers({ others, machine_cores: cores }: CpuUsage, words: Words): string {
  return others && cores && others >= Math.max(cores / 10, NOTICEABLE_CORES)
    ? words.trans.__('Other programs are using %1.', words.cpuUse({ used: others, limit: cores }))
    : '';
}

function aboutGuarantee({ guarantee, limit }: CpuUsage, { trans, format }: Words): string {
  return guarantee && guarantee < (limit ?? Infinity)
    ? trans._n(
        'Your hub guarantees %2 core, and gives more only while it is spare.',
        'Your hub guarantees %2 cores, and gives more only while they are spare.',
        guarantee === 1 ? 1 : 2,
        format.coreLimit(guarantee),
      )
    : '';
}

/** Returns an empty string unless the limit has been slowing work down. */
export function throttling(
  { level, limit, throttled, busy_threads: threads }: CpuUsage,
  words: Words,
): string {
  const { trans } = words;
  if (level === 'ok') {
    return '';
  }
  if (limit === null || throttled === null) {
    return words.unmeasured(trans.__('CPU'));
  }
  const cores = inCores(limit, words);
  return threads !== null && threads > Math.ceil(limit)
    ? trans.__('%1 busy threads are sharing %2. Fewer workers may be faster.', threads, cores)
    : trans.__('Work is being slowed down by the limit of %1.', cores);
}
