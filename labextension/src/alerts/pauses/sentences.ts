import { pausedName, shortened } from '../../text/names';
import { NOTIFICATION_LENGTH, type Words } from '../../text/words';
import type { Pause, Usage } from '../../tokens';
import type { Holder } from './room';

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

export function pauseAdvice(
  pause: Pause,
  holder: Holder | null,
  usage: Usage,
  words: Words,
): string {
  const { trans } = words;
  return [
    trans.__(
      'It resumes by itself if you free memory elsewhere, and is paused again if memory fills up again.',
    ),
    holder
      ? holding(holder, usage, words)
      : trans.__('No idle kernel or other job holds enough to make room.'),
    pause.interrupted && trans.__('The cell was also interrupted, so it may stop once it resumes.'),
    pause.is_kernel
      ? trans.__('If the kernel is ended, its variables are lost.')
      : trans.__('If %1 is ended, this kernel keeps its variables.', shortened(pause.program)),
    trans.__(
      'Reloading this page or opening a notebook takes memory too, and can cut the countdown short.',
    ),
  ]
    .filter(Boolean)
    .join(' ');
}

export function countdown(pause: Pause, now: number, { trans, format }: Words): string {
  const time = format.countdown(secondsLeft(pause, now));
  return pause.is_kernel
    ? trans.__('The kernel will be ended in %1.', time)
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

export function holderName(holder: Holder, words: Words, longest = 32): string {
  return shortened('kernel' in holder ? words.kernel(holder.kernel) : holder.job.program, longest);
}

function holding(holder: Holder, { time }: Usage, words: Words): string {
  const { trans, format } = words;
  const facts = [holderName(holder, words), format.bytes(holder.memory)];
  if (!('kernel' in holder)) {
    return trans.__('The job %1 holds %2.', ...facts);
  }
  const idle = time - (holder.kernel.idle_since ?? time);
  return idle < 60
    ? trans.__('%1 holds %2 and is idle.', ...facts)
    : trans.__('%1 holds %2 and has been idle for %3.', ...facts, format.roughly(idle));
}

/** A reading's time can be a little earlier than the pause that it lists. */
function secondsLeft({ since, ends_at: endsAt }: Pause, now: number): number {
  return endsAt - Math.max(now, since);
}

function fitted(draft: (nameLength: number) => string): string {
  return [32, 24, 18].map(draft).find(text => text.length <= NOTIFICATION_LENGTH) ?? draft(14);
}
