import type { Notification } from '@jupyterlab/apputils';

import type { IAction } from '../actions';
import type { Level } from '../tokens';
import type { IMessage } from './messages';

type Notifications = Pick<typeof Notification, 'emit' | 'update' | 'dismiss'>;

interface IShown {
  level: Level;
  /** This is null if the level fell from critical, because a fall brings no notification. */
  id: string | null;
  message: string;
  buttons: string;
  /** Whether its toast, the pop-up form of a notification, has been on the screen. */
  appeared: boolean;
  ignoreClicksUntil: number;
}

const TYPES = { ok: 'info', warning: 'warning', critical: 'error' } as const;
/** A click that comes sooner than this after the buttons changed was meant for the old ones. */
const REACTION_MS = 600;
/** JupyterLab leaves a toast up for good if it is dismissed while it is still being drawn. */
const DRAWN_WITHIN_MS = 400;

/** Shows a notification when a level rises, keeps its text current, and removes it on a fall. */
export class Notifier {
  private readonly shown = new Map<string, IShown>();

  constructor(
    private readonly notifications: Notifications,
    private readonly actionsFor: (warning: IMessage) => IAction[],
  ) {
    // The user may close a toast before the next reading, so note on each click which were shown.
    document.addEventListener('click', () => this.shown.forEach(toastOf), true);
  }

  update(all: IMessage[]): void {
    // The admin's advice means nothing without a warning beside it.
    const hasWarning = all.some(each => each.key !== 'help' && this.willBeSeen(each));
    const warnings = all.filter(({ key }) => hasWarning || key !== 'help');
    const before = new Map(this.shown);
    for (const [key, { level, id }] of before) {
      if (!warnings.some(warning => warning.key === key && warning.level === level)) {
        this.shown.delete(key);
        if (id !== null) {
          setTimeout(() => this.notifications.dismiss(id), DRAWN_WITHIN_MS);
        }
      }
    }
    for (const warning of warnings) {
      const { key, level, message } = warning;
      const actions = this.actionsFor(warning);
      const buttons = JSON.stringify(actions);
      const known = this.shown.get(key);
      if (known) {
        this.revise(known, message, buttons, actions);
        continue;
      }
      const shown: IShown = {
        level,
        id: null,
        message,
        buttons,
        appeared: false,
        ignoreClicksUntil: 0,
      };
      this.shown.set(key, shown);
      if (before.get(key)?.level !== 'critical') {
        shown.id = this.notifications.emit(message, TYPES[level], {
          autoClose: false,
          actions: asButtons(actions, shown),
        });
      }
    }
  }

  private willBeSeen({ key, level }: IMessage): boolean {
    const known = this.shown.get(key);
    if (known?.level !== level) {
      return known?.level !== 'critical';
    }
    return known.id !== null && (toastOf(known) !== null || !known.appeared);
  }

  private revise(shown: IShown, message: string, buttons: string, actions: IAction[]): void {
    const toast = toastOf(shown);
    if (shown.id === null || (message === shown.message && buttons === shown.buttons)) {
      return;
    }
    // JupyterLab moves an updated notification to the top of its list, away from the pointer.
    const list = document.querySelector('.jp-Notification-Center');
    if (list?.matches(':hover') && list.querySelector('li + li')) {
      return;
    }
    if (buttons !== shown.buttons && (toast ?? list)?.matches(':hover')) {
      shown.ignoreClicksUntil = performance.now() + REACTION_MS;
    }
    Object.assign(shown, { message, buttons });
    this.notifications.update({
      id: shown.id,
      message,
      actions: asButtons(actions, shown),
      // JupyterLab shows a closed toast again with each update, unless `autoClose` is 0.
      autoClose: shown.appeared && !toast ? 0 : false,
    });
  }
}

function toastOf(shown: IShown): HTMLElement | null {
  const toast = shown.id === null ? null : document.getElementById(shown.id);
  shown.appeared ||= toast !== null;
  return toast;
}

function asButtons(actions: IAction[], shown: IShown): Notification.IAction[] {
  return actions.map(({ id, label, run }) =>
    notificationButton(label, event => {
      const meant = performance.now() >= shown.ignoreClicksUntil;
      // The warning stays for as long as its cause does, unless the panel takes its place.
      if (!meant || id !== 'show') {
        event.preventDefault();
      }
      if (meant) {
        run();
      }
    }),
  );
}

/** We cannot give a button a class, so alerts.css finds ours by an invisible mark in the tooltip. */
export function notificationButton(
  label: string,
  callback: Notification.IAction['callback'],
): Notification.IAction {
  return { label, caption: `${label} \u200b`, callback };
}
