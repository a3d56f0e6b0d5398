import { NOTIFICATION_LENGTH, type Words } from '../../text/words';
import type { ResourceEvent } from '../../tokens';

export type EventOf<Type> = Extract<ResourceEvent, { type: Type }>;

/** Its sentences are advice or in the past tense, so they stay true however long they are shown. */
export interface IExplanation {
  /** It must fit a notification, beside the time. */
  headline: string;
  /** The most telling sentence comes first, since a notification has room for few. */
  advice: string[];
  /** Whether the guard might have prevented it. */
  guardWouldHelp?: boolean;
  /** Whether `refuse_allocations` might have prevented it, if the kernel is one that it covers. */
  refusalWouldHelp?: boolean;
  /** Another kernel, which held so much that shutting it down would have helped. */
  crowdedOutBy?: string | null;
}

/** The date is included, because a message can stay on the screen for days. */
export function timeOf(seconds: number): string {
  const parts = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const;
  return new Date(seconds * 1000).toLocaleString([], parts);
}

/** Joins as many whole sentences as fit a notification. */
export function inBrief({ headline, advice }: IExplanation, time: number, words: Words): string {
  let text = words.trans.__('%1: %2', timeOf(time), headline);
  for (const sentence of advice) {
    if (text.length + sentence.length >= NOTIFICATION_LENGTH) {
      break;
    }
    text += ` ${sentence}`;
  }
  return text;
}

export function variablesWereLost({ trans }: Words): string {
  return trans.__('Its variables were lost.');
}

/** Says why the guard ended a kernel or process. Returns no sentence if something else did. */
export function whyEnded(
  { rule }: EventOf<'kernel_died' | 'process_killed'>,
  { trans }: Words,
): string[] {
  const reasons: Partial<Record<string, string>> = {
    no_room_to_make: trans.__(
      'It kept growing, and no idle notebook or job held enough to make room.',
    ),
    no_page: trans.__('It was paused, but no page was open to tell you.'),
    wait_over: trans.__('Too little memory was freed while it was paused.'),
    memory_gone: trans.__('Something else took the rest of the memory while it was paused.'),
    user_asked: trans.__('It was paused, and you chose to end it.'),
    server_stopping: trans.__('It was still paused when the server stopped.'),
  };
  const reason = reasons[rule ?? ''];
  return reason ? [reason] : [];
}

export function useLess({ trans }: Words): string {
  return trans.__('Try loading less data at a time, or freeing memory between steps.');
}
