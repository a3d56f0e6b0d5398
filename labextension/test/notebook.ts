import type { INotebookTracker } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';

import { CellRuns } from '../src/model/cell-runs';

/** As much of a code cell's model as is read. */
export class CellModel {
  executionState = 'idle';
  readonly stateChanged = new Signal<this, object>(this);
  readonly sharedModel = { getSource: () => this.source };

  constructor(
    readonly id: string,
    public source: string,
  ) {}
}

/** As much of an open notebook, and of its kernel, as is listened to. */
export class Notebook {
  readonly id = 'k1';
  readonly anyMessage = new Signal<this, object>(this);
  readonly context = { path: 'train.ipynb' };
  readonly model = { cells: [] as CellModel[] };
  readonly executionScheduled = new Signal<this, object>(this);
  readonly executed = new Signal<this, object>(this);
  readonly eventAdded = new Signal<this, object>(this);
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

  /** The notebook also stands in for JupyterLab's notebook actions, and for the monitor. */
  followRuns(): CellRuns {
    return new CellRuns(this.tracker, this as never, this as never);
  }

  hear(type: string, content: object, rest = {}, session = 'first'): void {
    const header = { msg_type: type, msg_id: type, session };
    this.anyMessage.emit({
      msg: { header, content, parent_header: {}, metadata: {}, ...rest },
    });
  }

  startCell(code: string): void {
    this.hear('execute_request', { code }, { metadata: { cellId: 'c1' } });
    this.tellState('busy');
  }

  tellState(state: string): void {
    const parent = { msg_id: 'execute_request' };
    this.hear('status', { execution_state: state }, { parent_header: parent });
  }
}
