import { fraction } from '../text/format';
import type { Words } from '../text/words';
import type { CpuUsage } from '../tokens';
import { column, oneLine, usingTheMost } from './helpers';
import type { IResource } from './resource';

export const cpu: IResource<CpuUsage> = {
  main: { setting: 'showCpu' },

  lines: (cpu, words) => [
    {
      key: 'cpu',
      name: words.trans.__('CPU'),
      figures: words.cpuUse(cpu),
      level: cpu.level,
      fraction: fraction(cpu.used, cpu.limit),
      notes: [aboutLimit(cpu, words), throttling(cpu, words)],
      matters: true,
    },
  ],

  statusItem({ used, limit, level }, { trans, format }) {
    const [text, width] = [format.cores(used, limit), format.cores(limit, limit).length];
    const figures = [{ text, width, suffix: ` / ${format.coreLimit(limit)}` }];
    return { key: 'cpu', label: trans.__('CPU'), level, figures };
  },

  warnings: (cpu, words) => [
    {
      key: 'cpu',
      level: cpu.level,
      sentences: name => [throttling(cpu, words), usingTheMost(cpu.biggest_consumer, name, words)],
      consumer: cpu.biggest_consumer,
    },
  ],

  charts: (_, { trans, format }, history) => [
    {
      ...oneLine(history, 'cpu_used', trans.__('CPU')),
      limits: column(history, 'cpu_limit'),
      text: value => format.coreLimit(value === null ? null : Number(value.toFixed(2))),
    },
  ],
};

function aboutLimit({ source }: CpuUsage, words: Words): string {
  const { trans } = words;
  switch (source) {
    case 'host':
      return words.remote
        ? trans.__("The limit is its machine's cores.")
        : trans.__("The limit is this machine's cores.");
    case 'affinity':
      return trans.__('Enforced by CPU affinity: only these cores may be used.');
    case 'cgroup':
      return trans.__('Enforced by the container or job (cgroup): more work has to wait.');
    default:
      return words.declaredLimit(source, 'CPU_LIMIT');
  }
}

/** Returns an empty string unless the limit has been slowing work down. */
function throttling({ level, limit, throttled, busy_threads: threads }: CpuUsage, words: Words) {
  const { trans, format } = words;
  if (level === 'ok') {
    return '';
  }
  if (limit === null || throttled === null) {
    return words.unmeasured(trans.__('CPU'));
  }
  const cores = trans._n('%2 core', '%2 cores', limit === 1 ? 1 : 2, format.coreLimit(limit));
  return threads !== null && threads > Math.ceil(limit)
    ? trans.__('%1 busy threads are sharing %2. Fewer workers would be faster.', threads, cores)
    : trans.__('Work is being slowed down by the limit of %1.', cores);
}
