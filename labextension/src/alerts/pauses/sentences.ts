import { consumerName, pausedName, shortened } from '../../text/names';
import { NOTIFICATION_LENGTH, type Words } from '../../text/words';
import type { Consumer, Pause, Usage } from '../../tokens';

/** For the banner above the pause's notebook. It never changes, so a screen reader says it once. */
export function pauseHeadline(pause: Pause, { trans, format }: Words): string {
  const limit = format.bytes(pause.limit);
  return pause.is_kernel
    ? trans.__('This kernel was paused just before memory ran out (limit: %1).', limit)
    : trans.__(
        '%1, which this kernel started, was paused just before memory ran out (limit: %2).',
        shortened(pause.program),
        limit,
      );
}

/** What could make room for the pause. The server names it once, so a kernel is looked up afresh. */
export function holderOf({ room }: Pause, { kernels }: Usage): Consumer | null {
  if (room.kind !== 'kernel') {
    return room;
  }
  const kernel = kernels.find(({ id }) => id === room.kernel_id);
  return kernel ? { ...room, memory: kernel.memory, paths: kernel.paths } : null;
}

export function pauseAdvice(pause: Pause, holder: Consumer | null, words: Words): string {
  const { trans, format } = words;
  const memory = holder
    ? trans.__('the %1 that %2 holds', format.bytes(holder.memory), holderName(holder, words))
    : trans.__('memory elsewhere');
  // Nobody knows how much more the call will take, so neither outcome is promised.
  return pause.interrupted
    ? trans.__(
        'The cell will not finish, but you keep your variables if freeing %1 is enough.',
        memory,
      )
    : trans.__('The work will go on if freeing %1 is enough.', memory);
}

export function countdown(pause: Pause, now: number, { trans, format }: Words): string {
  const time = format.countdown(secondsLeft(pause, now));
  return pause.is_kernel
    ? trans.__('The kernel will be ended in %1, and lose its variables.', time)
    : trans.__('%1 will be ended in %2.', shortened(pause.program), time);
}

/** For a notification. Its time is rough, since a screen reader repeats the whole at each change. */
export function pauseInBrief(pause: Pause, now: number, words: Words): string {
  const { trans, format } = words;
  const time = format.roughly(Math.max(secondsLeft(pause, now), 1));
  return fitted(length =>
    trans.__(
      '%1 was paused just before memory ran out. Free some, or it will be ended in about %2.',
      pausedName(pause, words, length),
      time,
    ),
  );
}

/** For a notification while the server is not answering. */
export function pauseAsOf(pause: Pause, { time }: Usage, words: Words): string {
  const when = new Date(time * 1000).toLocaleTimeString();
  return fitted(length =>
    words.trans.__(
      'As of %1: %2 was paused just before memory ran out.',
      when,
      pausedName(pause, words, length),
    ),
  );
}

export function holderName(holder: Consumer, words: Words, longest = 32): string {
  const program = holder.kind === 'kernel' ? null : holder.program;
  return shortened(program ?? consumerName(holder, words), longest);
}

/** A reading's time can be a little earlier than the pause that it lists. */
function secondsLeft({ since, ends_at: endsAt }: Pause, now: number): number {
  return endsAt - Math.max(now, since);
}

function fitted(draft: (nameLength: number) => string): string {
  return [32, 24, 18].map(draft).find(text => text.length <= NOTIFICATION_LENGTH) ?? draft(14);
}
