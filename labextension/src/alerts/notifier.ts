import type { Notification } from '@jupyterlab/apputils';

import type { Level } from '../tokens';
import type { IWarning } from './warnings';

type Notifications = Pick<typeof Notification, 'emit' | 'dismiss'>;

/** One notification for each rise in a level, which goes when the level falls. */
export class Notifier {
  private readonly shown = new Map<string, { level: Level; id: string | null }>();

  constructor(
    private readonly notifications: Notifications,
    private readonly actionsFor: (warning: IWarning) => Notification.IAction[],
  ) {}

  update(warnings: IWarning[]): void {
    const before = new Map(this.shown);
    for (const [key, { level, id }] of before) {
      if (!warnings.some(warning => warning.key === key && warning.level === level)) {
        this.shown.delete(key);
        if (id !== null) {
          this.notifications.dismiss(id);
        }
      }
    }
    for (const warning of warnings.filter(({ key }) => !this.shown.has(key))) {
      const { key, level, message } = warning;
      const improved = before.get(key)?.level === 'critical';
      const id = improved
        ? null
        : this.notifications.emit(message, level === 'critical' ? 'error' : 'warning', {
            autoClose: false,
            actions: this.actionsFor(warning),
          });
      this.shown.set(key, { level, id });
    }
  }
}
