import type { ICellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';

export interface IQueuedCell {
  readonly model: ICellModel;
  /** Its source when it was queued. */
  readonly code: string;
  /** When it was queued, in Unix seconds on this page's clock. */
  readonly time: number;
  /** JupyterLab calls it executed. One extension does so as soon as the server has accepted it. */
  executed?: boolean;
}

/** Whether a cell is running or queued, by its own account. JupyterLab 4.0 has no such state. */
export function isPending(model: ICellModel): boolean {
  return (model as { executionState?: string }).executionState === 'running';
}

/**
 * The cells of one notebook that were queued, and for which the page has sent no request. With
 * server-side execution the server sends it, and the kernel's messages do not name the cell.
 */
export class QueuedCells {
  private cells: IQueuedCell[] = [];

  constructor(private readonly panel: NotebookPanel) {}

  add(model: ICellModel): void {
    const code = model.sharedModel.getSource();
    if (code.trim()) {
      this.cells.push({ model, code, time: Date.now() / 1000 });
    }
  }

  noteExecuted(model: ICellModel, success: boolean): void {
    if (success) {
      this.cells.forEach(cell => (cell.executed ||= cell.model === model));
    } else {
      this.remove(model.id);
    }
  }

  remove(cellId: string): void {
    this.cells = this.cells.filter(({ model }) => model.id !== cellId);
  }

  /** Returns the cell that has begun to run this code, and drops it and any that were skipped. */
  take(code: string): ICellModel | undefined {
    const holdsCode = (model: ICellModel) => model.sharedModel.getSource() === code;
    // A server may read the source only when the cell's turn comes.
    const index = this.cells.findIndex(cell => cell.code === code || holdsCode(cell.model));
    if (index >= 0) {
      return this.cells.splice(0, index + 1).pop()?.model;
    }
    // A cell may have been queued in another tab or before a reload, in an order unknown here.
    const pending = [...(this.panel.model?.cells ?? [])].filter(isPending).filter(holdsCode);
    return pending.length === 1 ? pending[0] : undefined;
  }

  /** Empties the queue, and returns the cell whose turn it was. */
  abandon(): IQueuedCell | undefined {
    return this.cells.splice(0).find(({ model, executed }) => !executed || isPending(model));
  }
}
