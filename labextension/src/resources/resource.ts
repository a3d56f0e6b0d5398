import type { Actions, IAction } from '../actions';
import type { IHeadline } from '../components/headline';
import type { Preferences } from '../model/settings';
import type { Words } from '../text/words';
import type { Consumer, History, Level, Usage } from '../tokens';

/** The server's figures, or the part of them that a remote kernel reports. */
export type Figures = Partial<Usage>;

/** All that the page shows of one resource. `value` is the resource's field in `GET usage`. */
export interface IResource<Value> {
  /** Set for a resource that is always shown. The user's `setting` can hide its status item. */
  main?: { setting: keyof Preferences };
  /** For the panel, the hover text and screen readers. */
  lines(value: Value, words: Words, figures: Figures): ILine[];
  statusItem(value: Value, words: Words, figures: Figures): IStatusItem | null;
  /** One whose level is `ok` is not shown. Give none for what the user cannot act on. */
  warnings(value: Value, words: Words, figures: Figures): IWarning[];
  charts(value: Value, words: Words, history: History): IChart[];
  /** Advice that the panel shows under the main resources. */
  hints?(usage: Usage, words: Words, actions: Actions): IHint[];
}

export interface ILine extends IHeadline {
  /** While this is false, only the panel shows the line, in a list that is folded away. */
  matters: boolean;
  /** For the hover text and screen readers, if it says more than the name and the figures. */
  summary?: string;
  /** Makes the hover text list the line at its end, without notes. */
  briefOnHover?: boolean;
  action?: (actions: Actions) => IAction[];
}

export interface IStatusItem {
  key: string;
  label: string;
  level: Level;
  gauge?: number;
  note?: string;
  /** `width` reserves that many characters. An `optional` figure goes if the bar is short of room. */
  figures: { text: string; width?: number; suffix?: string; optional?: boolean }[];
}

export interface IWarning {
  /** The resource's name in `level_changed` events, and then its subject if there are several. */
  key: string;
  level: Level;
  /** The headline, the one sentence that follows it, and then those that Details shows. */
  sentences: (string | false | null)[];
  /** The key of its line in the panel, if it is not the warning's own. */
  line?: string;
  /** What the buttons act on first. */
  consumer?: Consumer | null;
  /** It is shown only beside the cell that causes it. */
  isAboutCell?: boolean;
  /** What holds the most, if the message names that as well. */
  biggest?: Consumer | null;
  interruptIsUseless?: boolean;
  /** Whether it is about memory, so that freeing some inside a kernel would help. */
  freeingHelps?: boolean;
  /** A button in place of those that act on a consumer. */
  action?: (actions: Actions) => IAction[];
}

export interface IHint {
  key: string;
  text: string;
  /** The notebook that it is about. */
  subject: string;
  action?: IAction;
}

export type Column = (number | null)[];

export interface IChart {
  id: string;
  title: string;
  lines: { label: string; values: Column }[];
  /** Spikes that rose above the first line between samples. */
  peaks?: Column;
  limits?: Column;
  text: (value: number | null) => string;
  /** Ticks on the axis fall on round multiples of this. The default is 1. */
  unit?: (top: number) => number;
  /** The chart is left out unless a value in the time shown is above this. */
  shownAbove?: number;
  showsIncidents?: boolean;
}
