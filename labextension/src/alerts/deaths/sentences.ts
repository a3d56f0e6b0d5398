import { NOTIFICATION_LENGTH, type Words } from '../../text/words';

/** All of it is in the past tense or is advice, so that it stays true however long it is shown. */
export interface IExplanation {
  /** Short enough for a notification, beside the time. */
  headline: string;
  /** The most telling sentence comes first, since a notification has room for few. */
  advice: string[];
  /** Whether the guard might have prevented it. */
  guardWouldHelp?: boolean;
  /** Another kernel, which held so much that shutting it down would have helped. */
  crowdedOutBy?: string | null;
}

/** With its date, since a message can stay up for days. */
export function timeOf(seconds: number): string {
  const parts = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const;
  return new Date(seconds * 1000).toLocaleString([], parts);
}

/** As many whole sentences as JupyterLab shows of a notification. */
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
  return trans.__('Try loading less data at a time, or deleting variables once they are used.');
}
