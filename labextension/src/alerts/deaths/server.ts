import { nameOf } from '../../text/names';
import type { Words } from '../../text/words';
import { type EventOf, type IExplanation, useLess } from './sentences';

export function explainServerDeath(event: EventOf<'server_died'>, words: Words): IExplanation {
  const { trans, format } = words;
  const { memory, server_memory: own } = event;
  const figures = format.bytesOfInWords(memory.used, memory.limit);
  let headline = event.certain
    ? trans.__('Your last server was killed while using %1.', figures)
    : trans.__('Your last server probably ran out of memory (%1).', figures);
  if (event.stopped_after_oom_kill) {
    headline = trans.__('Your last server was stopped after a process ran out of memory.');
  }
  // A notebook is named only if it held enough to matter, and more than the server itself.
  const [biggest] = event.kernels;
  const held = biggest?.memory ?? 0;
  const matters = (memory.used ?? 0) / 4;
  if (own && own > Math.max(held, matters)) {
    const advice = [
      trans.__('The server itself held %1.', format.bytes(own)),
      trans.__('Large outputs can cause that.'),
      trans.__('Print less, or write long output to a file.'),
    ];
    return { headline, advice };
  }
  if (!biggest || held <= matters) {
    return { headline, advice: [] };
  }
  return {
    headline,
    advice: [
      trans.__('%1 held %2.', nameOf(biggest.paths, words), format.bytes(held)),
      useLess(words),
    ],
    guardWouldHelp: memory.level !== 'ok',
  };
}
