import type { Notification } from '@jupyterlab/apputils';

import type { IAction } from '../actions';

export function asNotificationAction({ label, run }: IAction): Notification.IAction {
  return { label, callback: run };
}
