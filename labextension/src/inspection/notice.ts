import { Notification } from '@jupyterlab/apputils';

const SHOWN_MS = 10_000;
const SLOW_MS = 700;
const [LOOKS, LOOK_EVERY_MS] = [100, 100];

/** One notification, which says that work is under way if that is slow, and then how it ended. */
export class Notice {
  /** The ID of the notification that says so. */
  private progress: Promise<string> | undefined;

  async during<T>(work: Promise<T>, message: string): Promise<T> {
    const timer = window.setTimeout(() => {
      this.progress = onceDrawn(Notification.emit(message, 'in-progress', { autoClose: false }));
    }, SLOW_MS);
    try {
      return await work;
    } finally {
      window.clearTimeout(timer);
    }
  }

  finish(
    message: string,
    type: Notification.TypeOptions,
    actions: Notification.IAction[] = [],
  ): void {
    const options = { autoClose: SHOWN_MS, actions };
    const emit = () => Notification.emit(message, type, options);
    if (this.progress) {
      void this.progress.then(
        id => Notification.update({ id, message, type, ...options }) || emit(),
      );
    } else {
      emit();
    }
    this.progress = undefined;
  }

  /** Removes the message that work is under way. One that `finish` gave stays. */
  clear(): void {
    void this.progress?.then(id => Notification.dismiss(id));
    this.progress = undefined;
  }
}

/**
 * JupyterLab loses a change to a notification that it has not drawn yet. It never draws one if the
 * user has silenced them, so the wait is bounded.
 */
async function onceDrawn(id: string): Promise<string> {
  for (let look = 0; look < LOOKS && !document.getElementById(id); look++) {
    await new Promise(resolve => window.setTimeout(resolve, LOOK_EVERY_MS));
  }
  return id;
}
