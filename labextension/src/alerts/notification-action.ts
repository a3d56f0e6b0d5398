import type { Notification } from '@jupyterlab/apputils';

import type { IAction } from '../actions';

export function asNotificationAction({ id, label, run }: IAction): Notification.IAction {
  return { label, callback: run, displayType: id === 'shut-down' ? 'warn' : 'default' };
}
