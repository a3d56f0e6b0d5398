import { Actions } from '../../src/actions';
import type { IMessage } from '../../src/messages/message';
import { presentMessages } from '../../src/messages/present';
import type { ResourceEvent, Usage } from '../../src/tokens';
import { context } from '../context';

const ALL = new Set(['warnings', 'deaths', 'pauses', 'refusals'] as const);

interface IState {
  events?: object[];
  language?: string;
  connection?: string;
  farewell?: object[];
}

/** All that a page with no open notebook would say. */
export function messagesFor(usage: Usage, state: IState = {}): IMessage[] {
  const { events = [], language, connection = 'live', farewell = null } = state;
  const page = context(usage, language);
  Object.assign(page.monitor, { events, connection });
  const scene = { ...page, usage, actions: new Actions(page) };
  return presentMessages(scene, ALL, farewell as ResourceEvent[] | null);
}

export function firstView({ headline, sentences }: IMessage): string {
  return [headline, sentences.find(Boolean)].filter(Boolean).join(' ');
}

export function wholeText({ headline, sentences }: IMessage): string {
  return [headline, ...sentences].filter(Boolean).join(' ');
}

export function labels({ actions = [] }: IMessage): string[] {
  return actions.map(({ label }) => label);
}
