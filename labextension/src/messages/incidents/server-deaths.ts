import { isShort } from '../../resources/helpers';
import { nameOf } from '../../text/names';
import type { Words } from '../../text/words';
import type { ResourceEvent, Usage } from '../../tokens';
import type { EventOf, IWords } from '../message';

/** An event more than this long before the last reading is unrelated to the server's end. */
const LAST_SECONDS = 10;

export function explainServerDeath(event: EventOf<'server_died'>, words: Words): IWords {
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
    const advice = trans.__('The server itself held %1, so print less.', format.bytes(own));
    return { headline, sentences: [advice, trans.__('Large outputs can cause that.')] };
  }
  const holder = biggest && [nameOf(biggest.paths, words), format.bytes(held)];
  return { headline, sentences: [holder && held > matters && trans.__('%1 held %2.', ...holder)] };
}

/** Returns null if the server was stopped on request, or if nothing points to memory. */
export function explainVanishing(
  { time, memory }: Usage,
  events: readonly ResourceEvent[],
  { trans, format }: Words,
): IWords | null {
  const stop = events
    .filter(event => event.type === 'server_stopping')
    .find(event => event.time > time - LAST_SECONDS);
  const copy = trans.__('Copy any unsaved changes before you close or reload this page.');
  if (stop?.after_oom_kill) {
    return {
      headline: trans.__('The server was stopped just after a process ran out of memory.'),
      sentences: [copy, trans.__('Some systems, such as systemd, stop the whole server then.')],
    };
  }
  const isFull = memory.level === 'critical' && isShort(memory);
  const calm = !isFull && (memory.seconds_to_limit ?? Infinity) > 10;
  // A server that lived well past its limit shows that nothing enforces that limit.
  if (stop || calm || (memory.used ?? 0) > (memory.limit ?? 0) * 1.1) {
    return null;
  }
  const figures = format.bytesOfInWords(memory.used, memory.limit);
  return {
    headline: trans.__('The server stopped answering, probably for lack of memory.'),
    sentences: [copy, trans.__('It was using %1.', figures)],
  };
}
