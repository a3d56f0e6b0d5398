import { briefName, consumerName } from '../text/names';
import type { Words } from '../text/words';
import type { Usage } from '../tokens';
import { itemOf } from './helpers';
import type { ILine, IResource } from './resource';

type Culling = NonNullable<Usage['culling']>;

/** The next open notebook whose kernel the server will shut down for inactivity. */
export const culling: IResource<Culling> = {
  lines: (culling, words, { time }) => [line(culling, words, time)],

  statusItem: (culling, words, { time }) => itemOf(line(culling, words, time)),

  warnings: (culling, words) => [
    {
      key: `culling ${culling.consumer.kernel_id}`,
      line: 'culling',
      level: culling.level,
      sentences: [notice(culling, briefName(culling.consumer, words), words)],
      action: keeping(culling),
    },
  ],

  charts: () => [],
};

function keeping({ consumer: { kernel_id: id } }: Culling): ILine['action'] {
  return actions => [actions.keepRunning(id ?? ''), ...actions.saveVariables(id)];
}

function line(culling: Culling, words: Words, now = 0): ILine {
  const { trans, format } = words;
  const { time, timeout, level, consumer } = culling;
  // Until there is a warning, readings are too far apart to count seconds.
  const left = level === 'ok' ? format.roughly(time - now) : format.countdown(time - now);
  return {
    key: 'culling',
    name: trans.__('Idle shutdown'),
    figures: time > now ? left : trans.__('any moment'),
    level,
    notes: [
      trans.__('This server shuts down a kernel that is inactive for %1.', format.roughly(timeout)),
      notice(culling, consumerName(consumer, words), words),
    ],
    matters: level !== 'ok',
    action: keeping(culling),
  };
}

/** It gives a time of day, because a countdown in a message would keep drawing the eye. */
function notice({ time }: Culling, name: string, { trans }: Words): string {
  const when = new Date(time * 1000).toLocaleTimeString([], { timeStyle: 'short' });
  return trans.__(
    '%1 will be shut down for inactivity soon after %2, and lose its variables.',
    name,
    when,
  );
}
