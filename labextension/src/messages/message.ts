import type { Actions, IAction } from '../actions';
import type { ICellPlace } from '../cells/find';
import type { IContext } from '../model/context';
import type { Level, ResourceEvent, Usage } from '../tokens';

export type EventOf<Type> = Extract<ResourceEvent, { type: Type }>;

/** What a message is worked out from. Nothing that was shown earlier is part of it. */
export interface IScene extends IContext {
  usage: Usage;
  actions: Actions;
}

export interface IWords {
  headline: string;
  /** The first follows the headline. Details shows the rest. */
  sentences: (string | false | null | undefined)[];
  /** The first, which is the mildest, is a button beside Details. The rest are inside it. */
  actions?: IAction[];
  /** These too are inside Details, each after the sentence that explains it. */
  options?: { text: string; action: IAction; disabled?: boolean }[];
}

export interface IMessage extends IWords {
  /** It stays the same for as long as the message is about the same problem. */
  key: string;
  level: Level;
  /** What is remembered when it is dismissed. With none, it cannot be. */
  dismissal?: number | string;
  place?: ICellPlace;
  /** When it happened, in Unix seconds. A message about the present has none. */
  time?: number;
  /** By default it is shown wherever the user is. */
  onlyIn?: 'cell' | 'notebook';
  /** The key of the panel's line that says more. */
  resource?: string;
  /** Its figures keep changing, so screen readers hear of it from the status bar instead. */
  isLevel?: boolean;
  /** Whether the admin's advice about limits applies. */
  isAboutLimits?: boolean;
}
