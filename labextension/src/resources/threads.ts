import { fraction, UNKNOWN } from '../text/format';
import { briefName } from '../text/names';
import type { Words } from '../text/words';
import type { Usage } from '../tokens';
import { itemOf, oneLine, usingTheMost } from './helpers';
import type { ILine, IResource } from './resource';

export const threads: IResource<Usage['pids']> = {
  lines: (pids, words) => (pids.limit !== null || pids.level !== 'ok' ? [line(pids, words)] : []),

  statusItem: (pids, words) => itemOf(line(pids, words)),

  warnings({ used, limit, level, biggest_consumer: consumer }, words) {
    const { trans } = words;
    if (used === null || limit === null) {
      const unknown = words.unmeasured(trans.__('The number of threads'));
      return [{ key: 'pids', level, sentences: [unknown] }];
    }
    const zombies = consumer?.zombies ?? 0;
    const mostlyZombies = consumer !== null && zombies > (consumer.threads ?? 0);
    const sentences = [
      trans.__('%1 of %2 threads are in use.', used, limit),
      !mostlyZombies
        ? usingTheMost(consumer, words)
        : consumer.kind === 'other'
          ? trans.__('Other programs left %1 ended processes that still count.', zombies)
          : trans.__(
              '%1 left %2 ended processes that still count.',
              briefName(consumer, words),
              zombies,
            ),
      trans.__('At the limit, new processes fail to start.'),
    ];
    return [{ key: 'pids', level, sentences, consumer, interruptIsUseless: mostlyZombies }];
  },

  charts: ({ limit }, { trans }, history) => [
    {
      ...oneLine(history, 'pids_used', trans.__('Threads')),
      limits: history.time.map(() => limit),
      text: value => String(value ?? UNKNOWN),
      shownAbove: (limit ?? Infinity) / 2,
    },
  ],
};

function line({ used, limit, level }: Usage['pids'], { trans }: Words): ILine {
  const measured = used !== null && limit !== null;
  return {
    key: 'pids',
    name: trans.__('Threads'),
    figures: measured ? trans.__('%1 of %2', used, limit) : trans.__('not measured'),
    level,
    fraction: fraction(used, limit),
    notes: [trans.__('Every program runs one or more threads. At the limit, no more can start.')],
    matters: level !== 'ok',
  };
}
