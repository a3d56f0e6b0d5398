import { showErrorMessage } from '@jupyterlab/apputils';
import type { Cell } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';

import { openKernel, openPath } from '../actions/open';
import type { IContext } from '../model/context';
import { findKernel } from '../model/inspectable';
import { type ICellPlace, locate } from './find';
import { lineNow } from './source';

/** Opens the notebook, scrolls to the cell, and puts the cursor on the line. */
export async function goTo(place: ICellPlace, context: IContext): Promise<void> {
  try {
    if (!locate(place, context)) {
      const isRunning = findKernel(context, place.kernelId);
      await (isRunning
        ? openKernel(context, place.kernelId)
        : openPath(context, place.paths[0] ?? ''));
      await context.notebooks?.currentWidget?.revealed;
    }
  } catch (error) {
    return showErrorMessage(context.words.trans.__('Could not open the notebook'), error as Error);
  }
  const { panel, cell } = locate(place, context) ?? {};
  if (panel) {
    context.app.shell.activateById(panel.id);
  }
  if (panel && cell && place.cell) {
    await reveal(panel, cell, lineNow(cell.model, place.cell.source_shape, place.line));
  }
}

export async function reveal(panel: NotebookPanel, cell: Cell, line: number | null): Promise<void> {
  select(panel, cell);
  await panel.content.scrollToItem(panel.content.activeCellIndex, 'start').catch(() => undefined);
  await cell.ready;
  cell.node.querySelector('.jp-ResourceMessage')?.scrollIntoView({ block: 'nearest' });
  if (line) {
    cell.editor?.setCursorPosition({ line: line - 1, column: 0 });
  }
}

export async function runAgain(panel: NotebookPanel, cell: Cell): Promise<void> {
  select(panel, cell);
  await NotebookActions.run(panel.content, panel.sessionContext);
}

function select(panel: NotebookPanel, cell: Cell): void {
  panel.content.activeCellIndex = panel.content.widgets.indexOf(cell);
  panel.content.deselectAll();
  panel.activate();
}
