import type { INotebookTracker } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';

/** As much of an open notebook, and of its kernel, as is listened to. */
export class Notebook {
  readonly id = 'k1';
  readonly anyMessage = new Signal<this, object>(this);
  readonly context = { path: 'train.ipynb' };
  readonly content = this;
  readonly disposed = new Signal<this, void>(this);
  readonly sessionContext = {
    session: { kernel: this },
    kernelChanged: new Signal(this),
    statusChanged: new Signal(this),
  };
  readonly tracker = {
    currentWidget: this,
    forEach: (visit: (panel: unknown) => void) => visit(this),
    find: (test: (panel: unknown) => boolean) => (test(this) ? this : undefined),
    widgetAdded: new Signal(this),
    currentChanged: new Signal(this),
  } as unknown as INotebookTracker;

  hear(type: string, content: object, rest = {}, session = 'first'): void {
    const header = { msg_type: type, msg_id: type, session };
    this.anyMessage.emit({
      msg: { header, content, parent_header: {}, metadata: {}, ...rest },
    });
  }
}
