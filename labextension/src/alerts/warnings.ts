import { consumerName } from '../consumer-words';
import { type Figures, isShortOfInodes } from '../resources';
import type { Consumer, CpuUsage, DiskUsage, GpuUsage, Level, MemoryUsage, Usage } from '../tokens';
import { squeezedByOthers, type Words } from '../words';
import { shortened } from './text';

/** A resource in trouble. JupyterLab cuts a message off at 140 characters. */
export interface IWarning {
  key: string;
  level: Level;
  message: string;
  consumer?: Consumer | null;
}

export function warningsOf(usage: Usage, words: Words): IWarning[] {
  const { trans, format } = words;
  const { pids, network, deadline } = usage;
  const warnings: IWarning[] = [
    ...mainWarnings(usage, words),
    ...usage.disks.map(disk => ({
      key: `disk ${disk.path}`,
      level: disk.level,
      message: diskWarning(disk, words),
    })),
    {
      key: 'pids',
      level: pids.level,
      message: [
        trans.__(
          '%1 of %2 threads are in use. At the limit, new processes fail to start.',
          pids.used,
          pids.limit,
        ),
        usingTheMost(pids.biggest_consumer, words),
      ]
        .join(' ')
        .trim(),
      consumer: pids.biggest_consumer,
    },
    {
      key: 'network',
      level: network.level,
      message: trans.__(
        'Nothing is running, yet the network carries %1.',
        format.rate((network.send_rate ?? 0) + (network.receive_rate ?? 0)),
      ),
    },
  ];
  if (deadline) {
    // A time of day, since a countdown in a notification would soon be wrong.
    const when = new Date(deadline.time * 1000).toLocaleTimeString([], { timeStyle: 'short' });
    const message = deadline.temporary_storage
      ? trans.__(
          'This server will be stopped at %1, and its files will be lost. Save your work, then download it.',
          when,
        )
      : trans.__('This server will be stopped at %1. Save your work.', when);
    warnings.push({ key: 'deadline', level: deadline.level, message });
  }
  return warnings.filter(warning => warning.level !== 'ok');
}

/** Those of level `ok` too. */
export function mainWarnings({ memory, cpu, gpus }: Figures, words: Words): IWarning[] {
  return [
    {
      key: 'memory',
      level: memory.level,
      message: memoryWarning(memory, words),
      consumer: memory.biggest_consumer,
    },
    {
      key: 'cpu',
      level: cpu.level,
      message: cpuWarning(cpu, words),
      consumer: cpu.biggest_consumer,
    },
    ...gpus.map(gpu => ({
      key: `gpu ${gpu.label}`,
      level: gpu.level,
      message: gpuWarning(gpu, words),
      consumer: gpu.best_to_free,
    })),
  ];
}

function memoryWarning(memory: MemoryUsage, words: Words): string {
  const { trans, format } = words;
  const { used, limit, available, biggest_consumer: biggest } = memory;
  const figures = format.bytesOfInWords(used, limit);
  const sentences = [];
  if (squeezedByOthers(memory)) {
    sentences.push(
      trans.__('Other programs leave only %1 of memory free.', format.bytes(available)),
    );
  } else if (memory.level === 'critical') {
    sentences.push(trans.__('Memory is almost full: %1.', figures));
  } else {
    sentences.push(trans.__('Memory is filling up: %1.', figures));
  }
  if (biggest?.kind === 'other') {
    sentences.push(trans.__('Other programs hold most of it.'));
  } else if (biggest) {
    const name = shortened(consumerName(biggest, words));
    sentences.push(trans.__('%1 holds %2.', name, format.bytes(biggest.memory)));
  }
  if (memory.oom_group && !words.remote) {
    sentences.push(trans.__('At the limit the whole server is killed: save now.'));
  }
  return sentences.join(' ');
}

function cpuWarning(cpu: CpuUsage, words: Words): string {
  return `${words.throttling(cpu)} ${usingTheMost(cpu.biggest_consumer, words)}`.trim();
}

function gpuWarning(gpu: GpuUsage, words: Words): string {
  const { trans, format } = words;
  const { best_to_free: holder, memory_others: others } = gpu;
  const figures = format.bytesOfInWords(gpu.memory_used, gpu.memory_total);
  return [
    trans.__('The memory of GPU %1 is filling up: %2.', gpu.label, figures),
    holder &&
      trans.__(
        '%1 holds %2.',
        shortened(consumerName(holder, words)),
        format.bytes(holder.gpu_memory),
      ),
    others !== null &&
      others > (gpu.memory_own ?? 0) &&
      trans.__('Others hold %1.', format.bytes(others)),
  ]
    .filter(Boolean)
    .join(' ');
}

function diskWarning(disk: DiskUsage, { trans, format }: Words): string {
  const path = shortened(disk.path);
  if (isShortOfInodes(disk)) {
    return trans.__(
      '%1 has room for only %2 more files. Delete small files that you do not need.',
      path,
      (disk.inodes_limit ?? 0) - (disk.inodes_used ?? 0),
    );
  }
  const free = format.bytes(disk.available);
  return disk.shared && disk.source !== 'quota'
    ? trans.__(
        '%1 is on a shared disk that has only %2 free. Saving will fail once it is full.',
        path,
        free,
      )
    : trans.__('%1 has only %2 free. Writing to it will fail once it is full.', path, free);
}

function usingTheMost(consumer: Consumer | null, words: Words): string {
  return consumer
    ? words.trans.__('%1 is using the most.', shortened(consumerName(consumer, words)))
    : '';
}
