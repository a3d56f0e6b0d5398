import '../../style/cells.css';

import type { Cell, ICodeCellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { type PanelLayout, Widget } from '@lumino/widgets';

export interface INote<Content> {
  content: Content;
  warning?: boolean;
  /** The cell is running, and so may have no execution count yet. */
  running?: boolean;
  /** The run's execution count. With server-side execution, the cell may get it after the note. */
  count?: number;
}

/** Draws the notes under one notebook's cells. They are never written into the notebook. */
export class Footers<Content> {
  private readonly notes = new Map<string, INote<Content>>();
  private readonly widgets = new WeakMap<Cell, Widget>();

  constructor(
    private readonly panel: NotebookPanel,
    private readonly draw: (node: HTMLElement, content: Content) => void,
  ) {
    // Moving a cell makes a new widget for it.
    panel.model?.cells.changed.connect(() => requestAnimationFrame(() => this.render()), panel);
  }

  set(cellId: string, note: INote<Content> | null): void {
    if (note) {
      this.notes.set(cellId, note);
    } else if (!this.notes.delete(cellId)) {
      return;
    }
    this.render();
  }

  clear(): void {
    this.notes.clear();
    this.render();
  }

  private render(): void {
    for (const cell of this.panel.isDisposed ? [] : this.panel.content.widgets) {
      if (this.notes.has(cell.model.id) || this.widgets.has(cell)) {
        // A cell that has never been in view has no layout yet.
        void cell.ready.then(() => cell.isDisposed || this.renderIn(cell));
      }
    }
  }

  private renderIn(cell: Cell): void {
    const note = this.notes.get(cell.model.id);
    let widget = this.widgets.get(cell);
    if (!widget) {
      this.widgets.set(cell, (widget = new Widget()));
      widget.addClass('jp-ResourceCellNote');
      (cell.layout as PanelLayout).addWidget(widget);
      cell.model.stateChanged.connect((_, { name, oldValue, newValue }) => {
        if (name === 'executionCount') {
          // The run that the note describes has been cleared or replaced.
          const { running, count } = this.notes.get(cell.model.id) ?? {};
          if (oldValue !== null && !running && (newValue as unknown) !== count) {
            this.notes.delete(cell.model.id);
          }
          this.renderIn(cell);
        }
      }, cell);
    }
    // Like outputs, figures belong to a code cell that has been run.
    const hasRun = typeof (cell.model as Partial<ICodeCellModel>).executionCount === 'number';
    widget.setHidden(!note || !(hasRun || (note.running && cell.model.type === 'code')));
    widget.toggleClass('jp-mod-warn', note?.warning ?? false);
    if (note) {
      this.draw(widget.node, note.content);
    }
  }
}
