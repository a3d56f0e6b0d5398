import { fraction, UNKNOWN } from '../text/format';
import { briefName } from '../text/names';
import type { Words } from '../text/words';
import type { Usage } from '../tokens';
import { byUrgency, comesBeforeMemory, inBytes, itemOf, oneLine, usingTheMost } from './helpers';
import type { Figures, ILine, IResource } from './resource';

type ProcessLimit = Usage['process_limits'][number];

/** The limits that `ulimit` sets. */
export const processLimits: IResource<ProcessLimit[]> = {
  lines: (limits, words, figures) => limits.map(each => line(each, words, figures)),

  /** Only the one in most trouble is shown, so that the item's width has a bound. */
  statusItem(limits, words, figures) {
    const lines = limits.map(each => line(each, words, figures));
    const [worst] = lines.filter(({ matters }) => matters).sort(byUrgency);
    return worst ? itemOf({ ...worst, key: 'process_limit' }) : null;
  },

  warnings: (limits, words) =>
    limits.map(each => ({
      key: `process_limit ${each.resource}`,
      line: each.resource,
      level: each.level,
      sentences: warning(each, words),
      // Only the server can close its own files, and it does so as kernels are shut down.
      consumer: each.consumer?.kind === 'server' ? null : each.consumer,
      freeingHelps: isMemory(each),
    })),

  charts: (limits, words, history) =>
    limits.map(each => ({
      ...oneLine(history, `process_limit_used:${each.resource}`, title(each, words)),
      ...(isMemory(each) ? inBytes(words.format) : { text: value => String(value ?? UNKNOWN) }),
      limits: history.time.map(() => each.limit),
      shownAbove: each.limit / 2,
    })),
};

function isMemory({ resource }: ProcessLimit): boolean {
  return resource === 'address_space' || resource === 'data';
}

function title(each: ProcessLimit, { trans }: Words): string {
  if (isMemory(each)) {
    return each.resource === 'data' ? trans.__('Reserved data') : trans.__('Reserved memory');
  }
  return each.resource === 'processes' ? trans.__('Your threads') : trans.__('Open files');
}

function amounts(each: ProcessLimit, { trans, format }: Words): string {
  return isMemory(each)
    ? format.bytesOfInWords(each.used, each.limit)
    : trans.__('%1 of %2', each.used ?? UNKNOWN, each.limit);
}

function line(each: ProcessLimit, words: Words, { memory }: Figures): ILine {
  const { resource, used, limit, level } = each;
  const flag = { address_space: '-v', data: '-d', processes: '-u', open_files: '-n' }[resource];
  return {
    key: resource,
    name: title(each, words),
    figures: amounts(each, words),
    level,
    fraction: fraction(used, limit),
    notes: [
      ...warning(each, words),
      isMemory(each) ? words.trans.__('Memory that is reserved and not yet used counts too.') : '',
      words.trans.__('The system sets this limit (%1).', `ulimit ${flag}`),
    ].map(sentence => sentence ?? ''),
    // Where this is reached before the memory's own limit, the memory's figure alone would mislead.
    matters: level !== 'ok' || comesBeforeMemory(each, memory),
  };
}

function warning(each: ProcessLimit, words: Words): (string | null)[] {
  const { trans } = words;
  const { resource, consumer, pid, program } = each;
  const figures = amounts(each, words);
  if (resource === 'processes') {
    return [
      trans.__('You are running %1 threads.', figures),
      trans.__('At the limit, kernels and workers cannot start.'),
      usingTheMost(consumer, words),
    ];
  }
  let who = briefName(program ?? '', words);
  if (consumer) {
    const name = briefName(consumer, words);
    who = consumer.pid === pid ? name : trans.__('%1 (from %2)', who, name);
  }
  if (isMemory(each)) {
    const risk = trans.__('At the limit it gets a memory error.');
    return [trans.__('%1 has reserved %2.', who, figures), risk];
  }
  return [
    trans.__('%1 has %2 files open.', who, figures),
    consumer?.kind === 'server'
      ? trans.__('At the limit no kernel can start, so shut one down to make room.')
      : trans.__(
          'At the limit it cannot open another, so close those that you have finished with.',
        ),
  ];
}
