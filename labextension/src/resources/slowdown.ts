import { briefName } from '../text/names';
import type { Words } from '../text/words';
import type { Usage } from '../tokens';
import { throttling } from './cpu';
import { oneLine } from './helpers';
import type { Figures, IResource } from './resource';

type Slowdown = Usage['slowdown'];

/** Why work is slow. It takes no room unless something is holding work up. */
export const slowdown: IResource<Slowdown> = {
  lines(slowdown, words, figures) {
    const { cause, waiting, level } = slowdown;
    const { trans, format } = words;
    const time = waiting === null ? '' : format.percent(waiting);
    const title = waitingFor(slowdown, words);
    const summary = time ? trans.__('%1: %2 of the time', title, time) : title;
    const notes = [...explain(slowdown, words, figures), advise(slowdown, words)];
    const line = { key: 'slowdown', name: title, figures: time, level, summary };
    return cause ? [{ ...line, notes, matters: true }] : [];
  },

  statusItem: (slowdown, words, { memory }) =>
    slowdown.cause && {
      key: 'slowdown',
      label: waitingFor(slowdown, words),
      // Memory that is short is one problem, and has an alert of its own.
      level: isForMemory(slowdown) && memory?.level !== 'ok' ? 'ok' : slowdown.level,
      figures: [{ text: words.format.percent(slowdown.waiting), width: 3 }],
    },

  /** The user can do nothing about a busy machine, and the CPU and memory have their own. */
  warnings(slowdown, words, figures) {
    const { cause, level, consumer, own_threads: ownThreads } = slowdown;
    const [headline = '', ...more] = explain(slowdown, words, figures);
    const warning = {
      key: 'slowdown',
      level,
      sentences: [headline, advise(slowdown, words), ...more],
    };
    if (cause === 'machine_busy' && ownThreads) {
      return [{ ...warning, consumer, isAboutCell: true }];
    }
    return isForMemory(slowdown) && figures.memory?.level === 'ok'
      ? [{ ...warning, consumer: figures.memory.biggest_consumer, freeingHelps: true }]
      : [];
  },

  charts: (_, { trans, format }, history) => [
    {
      ...oneLine(history, 'slowdown_waiting', trans.__('Time spent waiting')),
      text: value => format.percent(value),
      shownAbove: 0,
    },
  ],
};

function isForMemory({ cause }: Slowdown): boolean {
  return cause === 'swapping' || cause === 'thrashing';
}

export function waitingFor({ cause }: Slowdown, { trans }: Words): string {
  if (cause === 'throttled' || cause === 'machine_busy') {
    return trans.__('Waiting for CPU');
  }
  return cause === 'disk' ? trans.__('Waiting for disk') : trans.__('Waiting for memory');
}

function explain(slowdown: Slowdown, words: Words, { cpu, memory }: Figures) {
  const { trans, format } = words;
  const { cause, waiting, consumer, own_threads: threads } = slowdown;
  const who = consumer ? briefName(consumer, words) : trans.__('Work');
  const swap = format.bytes(memory?.swap ?? null);
  switch (cause) {
    case 'throttled':
      return [cpu ? throttling(cpu, words) : ''];
    case 'machine_busy':
      return [
        trans.__('%1 is getting %2 of the CPU time that it asks for.', who, part(waiting, words)),
        threads
          ? trans.__('%1 of your own workers or threads want a core.', threads)
          : trans.__("Other programs are using this machine's cores."),
      ];
    case 'swapping':
      return [
        memory?.level === 'ok'
          ? trans.__('%1 has been moved from memory to disk, and work is slower.', swap)
          : trans.__('Memory is full, so %1 has been moved to disk and work is slower.', swap),
      ];
    case 'thrashing':
      return [
        memory?.kills === false && memory.enforced && memory.available === 0
          ? trans.__('%1 is being held back, because memory is over its limit.', who)
          : trans.__(
              'A file that %1 uses does not fit in memory, so it is read from disk again and again.',
              who,
            ),
      ];
    default:
      return [trans.__('%1 is spending much of its time waiting for the disk.', who)];
  }
}

function advise({ cause, own_threads: threads }: Slowdown, { trans }: Words): string {
  switch (cause) {
    case 'throttled':
      return '';
    case 'machine_busy':
      return threads
        ? trans.__('Run no more workers than you have cores, since extra ones only wait.')
        : trans.__('It should speed up when they finish. Your code is not the cause.');
    case 'disk':
      return trans.__('More cores would not help. Read or write less, or use a faster disk.');
    default:
      return trans.__('Shut down notebooks that you do not need, or work on less data at a time.');
  }
}

/** What is left after waiting, in words, which change less from second to second than a figure. */
function part(waiting: number | null, { trans }: Words): string {
  const parts: [number, string][] = [
    [0.72, trans.__('most')],
    [0.58, trans.__('about two thirds')],
    [0.41, trans.__('about half')],
    [0.29, trans.__('about a third')],
    [0.225, trans.__('about a quarter')],
    [0.15, trans.__('about a fifth')],
    [0.07, trans.__('about a tenth')],
  ];
  return parts.find(([least]) => 1 - (waiting ?? 0) >= least)?.[1] ?? trans.__('very little');
}
