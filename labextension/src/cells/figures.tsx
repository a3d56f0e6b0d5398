import '../../style/cells.css';

import type { Cell, ICellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import * as React from 'react';

import type { IContext } from '../model/context';
import { findKernel } from '../model/inspectable';
import { kernelOf } from '../model/open-widgets';
import { redrawOnChange } from '../model/redraw';
import type { Run } from '../tokens';
import { countOf, findCell, latestRuns } from './find';
import { LineMarks } from './line-marks';
import { describeRerun, describeRun, describeRunning, isNotable, LONG_SECONDS } from './sentences';
import { CellSlots } from './slots';
import { lineNow, sourceThatRan } from './source';

interface IDrawing {
  notes: Map<Cell, React.ReactNode>;
  lines: Map<Cell, number | null>;
}

/** Each cell's execution count when this page first saw it, until that count changes. */
const firstCounts = new WeakMap<ICellModel, number | null | 'changed'>();

/** Draws what the server knows of the cells in view: what each took, and where one is now. */
export function showFigures(context: IContext): void {
  const { notebooks, monitor, settings } = context;
  const [slots, marks] = [new CellSlots('below outputs'), new LineMarks()];
  redrawOnChange(context, () => {
    const drawing: IDrawing = { notes: new Map(), lines: new Map() };
    const panels = notebooks?.filter(panel => !panel.isDisposed && panel.isRevealed) ?? [];
    for (const panel of settings.current.cellFigures ? panels : []) {
      addFinished(panel, drawing, context);
      addRunning(panel, drawing, context);
    }
    slots.show(drawing.notes);
    marks.show(drawing.lines);
    return monitor.connection === 'live' && drawing.lines.size > 0;
  });
}

function addFinished(panel: NotebookPanel, { notes }: IDrawing, context: IContext): void {
  for (const cell of panel.content.widgets) {
    const first = firstCounts.has(cell.model) ? firstCounts.get(cell.model) : countOf(cell);
    firstCounts.set(cell.model, first === countOf(cell) ? first : 'changed');
  }
  for (const [cell, run] of latestRuns(panel, context)) {
    if (isNotable(run) && belongsUnder(cell, run, panel, context)) {
      const hasOneLine = !sourceThatRan(cell.model, run.source_shape)?.trim().includes('\n');
      const renumber = (line: number) =>
        hasOneLine ? null : lineNow(cell.model, run.source_shape, line);
      notes.set(cell, describeRun(run, renumber, context.words));
    }
  }
}

/** Figures go with the cell's outputs. But after a reload, the file may be older than the run. */
function belongsUnder(cell: Cell, run: Run, panel: NotebookPanel, context: IContext): boolean {
  const kernel = findKernel(context, kernelOf(panel));
  const isOfThisKernel = kernel?.id === run.kernel_id && run.start > (kernel.restarted_at ?? 0);
  const isUntouched = firstCounts.get(cell.model) !== 'changed';
  return countOf(cell) === run.execution_count || (isOfThisKernel && isUntouched);
}

function addRunning(panel: NotebookPanel, { notes, lines }: IDrawing, context: IContext): void {
  const { monitor, words } = context;
  const { usage, now } = monitor;
  const kernel = findKernel(context, kernelOf(panel));
  const running = monitor.connection === 'live' ? kernel?.running : null;
  const isShared = (kernel?.paths.length ?? 0) > 1;
  const cell = running && findCell(panel, running, isShared);
  if (!usage || !kernel || !running || !cell) {
    return;
  }
  const { inside } = running;
  const other = inside && findCell(panel, inside, isShared);
  if (other) {
    lines.set(other, lineNow(other.model, inside.source_shape, inside.line));
  }
  const line = lineNow(cell.model, running.source_shape, running.line);
  const rerun = describeRerun(kernel, usage, words);
  const isLong = now - running.since >= LONG_SECONDS;
  lines.set(cell, line);
  notes.delete(cell);
  if (isLong || rerun) {
    notes.set(
      cell,
      <>
        {isLong && (
          <div role="timer">
            {describeRunning({ ...kernel, running }, { usage, now, line }, words)}
          </div>
        )}
        {rerun && <div data-warning={rerun.isWarning}>{rerun.text}</div>}
      </>,
    );
  }
}
