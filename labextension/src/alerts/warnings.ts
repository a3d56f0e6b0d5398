import { consumerName } from '../consumer-words';
import type { Consumer, CpuUsage, Level, MemoryUsage, Usage } from '../tokens';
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
  const { memory, cpu, gpus } = usage;
  const warnings: IWarning[] = [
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
      key: `gpu ${gpu.index}`,
      level: gpu.level,
      message: trans.__(
        'The memory of GPU %1 is filling up: %2.',
        gpu.index,
        format.bytesOfInWords(gpu.memory_used, gpu.memory_total),
      ),
    })),
  ];
  return warnings.filter(warning => warning.level !== 'ok');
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
  if (memory.oom_group) {
    sentences.push(trans.__('At the limit the whole server is killed: save now.'));
  }
  return sentences.join(' ');
}

function cpuWarning(cpu: CpuUsage, words: Words): string {
  const biggest = cpu.biggest_consumer;
  const name = biggest && shortened(consumerName(biggest, words));
  return [words.throttling(cpu), name && words.trans.__('%1 is using the most.', name)]
    .filter(Boolean)
    .join(' ');
}
