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

export function useLess({ trans }: Words): string {
  return trans.__('Try loading less data at a time, or freeing memory between steps.');
}
