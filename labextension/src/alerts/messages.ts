import { type Figures, fullestGpu, isShortOfInodes } from '../resources';
import { consumerName } from '../text/names';
import { squeezedByOthers, type Words } from '../text/words';
import type {
  Connection,
  Consumer,
  CpuUsage,
  DiskUsage,
  GpuUsage,
  Level,
  MemoryUsage,
  Usage,
} from '../tokens';
import { shortened } from './deaths/sentences';

/** A resource in trouble. */
export interface IWarning {
  key: string;
  level: Level;
  message: string;
  /** The line of the panel that says more, if its key is not the warning's. */
  resource?: string;
  /** What to act on first. */
  consumer?: Consumer | null;
  /** What holds the most, if the message names that as well. */
  biggest?: Consumer | null;
  /** Set where an interrupt would free nothing. */
  interruptIsUseless?: boolean;
}

/** JupyterLab cuts a message off at this many characters. */
const LONGEST_MESSAGE = 140;
const NAME_LENGTHS = [48, 32, 24, 18, 14];

/** With no fresh figures, each says when it was true, and offers nothing that rests on them. */
export function presentWarnings(usage: Usage, connection: Connection, words: Words): IWarning[] {
  if (connection === 'live') {
    return warningsOf(usage, words);
  }
  const when = new Date(usage.time * 1000).toLocaleTimeString();
  const dated = (message: string) => words.trans.__('As of %1: %2', when, message);
  return warningsOf(usage, words, LONGEST_MESSAGE - dated('').length).map(warning => ({
    ...warning,
    message: dated(warning.message),
    consumer: null,
  }));
}

/** `room` is how many characters a message may take. */
export function warningsOf(usage: Usage, words: Words, room = LONGEST_MESSAGE): IWarning[] {
  const { trans, format } = words;
  const { network, deadline } = usage;
  const warnings: IWarning[] = [
    ...mainWarnings(usage, words, room),
    ...usage.disks.map(disk => ({
      key: `disk ${disk.path}`,
      level: disk.level,
      message: fitted(room, cut => diskSentences(disk, cut(disk.path), usage.time, words)),
    })),
    pidsWarning(usage.pids, words, room),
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
export function mainWarnings(
  { memory, cpu, gpus }: Figures,
  words: Words,
  room = LONGEST_MESSAGE,
): IWarning[] {
  return [
    memoryWarning(memory, words, room),
    cpuWarning(cpu, words, room),
    ...gpuWarnings(gpus, words, room),
  ];
}

function memoryWarning(memory: MemoryUsage, words: Words, room: number): IWarning {
  const { trans, format } = words;
  const { used, limit, available, level, biggest_consumer: biggest } = memory;
  const growing = unlessSame(memory.fastest_growing, biggest);
  const figures = format.bytesOfInWords(used, limit);
  let state = trans.__('Memory is filling up: %1.', figures);
  if (used === null || limit === null) {
    state = words.unmeasured(trans.__('Memory'));
  } else if (squeezedByOthers(memory)) {
    state = trans.__('Other programs leave only %1 of memory free.', format.bytes(available));
  } else if (level === 'critical') {
    state = trans.__('Memory is almost full: %1.', figures);
  }
  const message = fitted(room, cut => [
    state,
    biggest?.kind === 'other'
      ? trans.__('Other programs hold most of it.')
      : biggest && holds(cut(consumerName(biggest, words)), biggest.memory, words),
    growing && trans.__('%1 is growing.', cut(consumerName(growing, words))),
    memory.oom_group &&
      !words.remote &&
      trans.__('At the limit the whole server is killed: save now.'),
  ]);
  return {
    key: 'memory',
    level,
    message,
    consumer: growing ?? biggest,
    biggest: growing && biggest,
  };
}

function cpuWarning(cpu: CpuUsage, words: Words, room: number): IWarning {
  const { level, biggest_consumer: consumer } = cpu;
  const message = fitted(room, cut => [words.throttling(cpu), usingTheMost(consumer, cut, words)]);
  return { key: 'cpu', level, message, consumer };
}

/** One for all the GPUs, which gives the details of the fullest. */
function gpuWarnings(gpus: GpuUsage[], words: Words, room: number): IWarning[] {
  const { trans, format } = words;
  const gpu = fullestGpu(gpus);
  if (!gpu) {
    return [];
  }
  const { label, level, best_to_free: consumer, memory_others: others } = gpu;
  const biggest = unlessSame(gpu.biggest_consumer, consumer);
  const count = gpus.filter(each => each.level !== 'ok').length;
  const figures = format.bytesOfInWords(gpu.memory_used, gpu.memory_total);
  let state = trans.__('The memory of GPU %1 is filling up: %2.', label, figures);
  if (gpu.memory_used === null || gpu.memory_total === null) {
    state = words.unmeasured(trans.__('GPU %1', label));
  } else if (count > 1) {
    state = trans.__('%1 GPUs are filling up. GPU %2 is at %3.', count, label, figures);
  }
  const message = fitted(room, cut => [
    state,
    biggest && holds(cut(consumerName(biggest, words)), biggest.gpu_memory, words),
    consumer &&
      (biggest
        ? trans.__(
            '%1 is idle and holds %2.',
            cut(consumerName(consumer, words)),
            format.bytes(consumer.gpu_memory),
          )
        : holds(cut(consumerName(consumer, words)), consumer.gpu_memory, words)),
    others !== null &&
      others > (gpu.memory_own ?? 0) &&
      trans.__('Others hold %1.', format.bytes(others)),
  ]);
  return [{ key: 'gpu', resource: `gpu ${label}`, level, message, consumer, biggest }];
}

function pidsWarning(pids: Usage['pids'], words: Words, room: number): IWarning {
  const { trans } = words;
  const { used, limit, level, biggest_consumer: consumer } = pids;
  if (used === null || limit === null) {
    return { key: 'pids', level, message: words.unmeasured(trans.__('The number of threads')) };
  }
  const zombies = consumer?.zombies ?? 0;
  const mostlyZombies = consumer !== null && zombies > (consumer.threads ?? 0);
  const message = fitted(room, cut => [
    trans.__(
      '%1 of %2 threads are in use. At the limit, new processes fail to start.',
      used,
      limit,
    ),
    mostlyZombies && consumer.kind !== 'other'
      ? trans.__(
          '%1 has left %2 ended processes (zombies).',
          cut(consumerName(consumer, words)),
          zombies,
        )
      : mostlyZombies
        ? trans.__('Other programs have left %1 ended processes (zombies).', zombies)
        : usingTheMost(consumer, cut, words),
  ]);
  return { key: 'pids', level, message, consumer, interruptIsUseless: mostlyZombies };
}

function diskSentences(disk: DiskUsage, path: string, now: number, words: Words): string[] {
  const { trans, format } = words;
  if (isShortOfInodes(disk)) {
    const left = (disk.inodes_limit ?? 0) - (disk.inodes_used ?? 0);
    return [
      trans.__('%1 has room for only %2 more files.', path, left),
      words.age(disk.time, now),
      trans.__('Delete small files that you do not need.'),
    ];
  }
  if (disk.available === null) {
    return [words.unmeasured(path)];
  }
  const free = format.bytes(disk.available);
  return [
    disk.shared && disk.source !== 'quota'
      ? trans.__('%1 is on a shared disk that has only %2 free.', path, free)
      : trans.__('%1 has only %2 free.', path, free),
    words.age(disk.time, now),
    trans.__('Writing to it will fail once it is full.'),
  ];
}

type Cut = (name: string) => string;

/** Joins the sentences, with the names in them as long as the room allows. */
function fitted(room: number, write: (cut: Cut) => (string | false | null)[]): string {
  let message = '';
  for (const length of NAME_LENGTHS) {
    message = write(name => shortened(name, length))
      .filter(Boolean)
      .join(' ');
    if (message.length <= room) {
      break;
    }
  }
  return message;
}

function holds(name: string, size: number | null, { trans, format }: Words): string {
  return size === null ? '' : trans.__('%1 holds %2.', name, format.bytes(size));
}

function usingTheMost(consumer: Consumer | null, cut: Cut, words: Words): string {
  if (consumer?.kind === 'other') {
    return words.trans.__('Other programs are using the most.');
  }
  return consumer
    ? words.trans.__('%1 is using the most.', cut(consumerName(consumer, words)))
    : '';
}

function unlessSame(consumer: Consumer | null, other: Consumer | null): Consumer | null {
  const fields = ['kind', 'kernel_id', 'terminal', 'pid'] as const;
  return fields.every(field => consumer?.[field] === other?.[field]) ? null : consumer;
}
