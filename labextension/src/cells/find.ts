import type { Cell, ICodeCellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';

import type { IContext } from '../model/context';
import { kernelOf } from '../model/open-widgets';
import type { KernelUsage, ResourceEvent, Run } from '../tokens';
import { sourceThatRan } from './source';

/** How the server names a cell. */
export type CellName = Pick<Run, 'cell_id' | 'execution_count' | 'source_shape'>;

/** A kernel's notebook, and as much as is known of the place in it. */
export interface ICellPlace {
  kernelId: string;
  paths: string[];
  cell: CellName | null;
  line: number | null;
  /** Whether the cell may have moved on from that line. */
  lineIsOld?: boolean;
}

export function placeOfRunning({ id, paths, running }: KernelUsage): ICellPlace {
  return { kernelId: id, paths, cell: running, line: running?.line ?? null };
}

export function placeOfEvent(
  event: Extract<ResourceEvent, { cell: unknown }>,
): Omit<ICellPlace, 'kernelId' | 'paths'> {
  const { cell, cell_id, execution_count, line } = event;
  const name = cell && { cell_id, execution_count, source_shape: cell.source_shape };
  return { cell: name, line, lineIsOld: cell?.line_age !== 0 };
}

export function countOf({ model }: Cell): number | null {
  return (model as Partial<ICodeCellModel>).executionCount ?? null;
}

/** Finds the open notebook that has the cell, or else the kernel's. One in view comes first. */
export function locate(
  { kernelId, paths, cell: name }: ICellPlace,
  { notebooks }: Pick<IContext, 'notebooks'>,
): { panel: NotebookPanel; cell?: Cell } | undefined {
  const panels = (notebooks?.filter(panel => !panel.isDisposed) ?? [])
    .filter(panel => kernelOf(panel) === kernelId || paths.includes(panel.context.localPath))
    .sort((a, b) => Number(b.isVisible) - Number(a.isVisible));
  const found = panels.map(panel => ({
    panel,
    cell: name ? findCell(panel, name, paths.length > 1) : undefined,
  }));
  // With a shared kernel, the cell may be in a notebook that is closed.
  return found.find(({ cell }) => cell) ?? (name && paths.length > 1 ? undefined : found[0]);
}

/** `isShared` says that it may be another notebook's, and the copy of a notebook has the same IDs. */
export function findCell(
  panel: NotebookPanel,
  name: CellName,
  isShared: boolean,
): Cell | undefined {
  const cells = panel.content.widgets.filter(({ model }) => model.type === 'code');
  const fits = (cell: Cell) => sourceThatRan(cell.model, name.source_shape) !== undefined;
  const byId = cells.find(({ model }) => model.id === name.cell_id);
  if (byId) {
    return !isShared || fits(byId) ? byId : undefined;
  }
  // Not every client sends an ID, and a notebook from before nbformat 4.5 gets new ones each time.
  const isPending = ({ model }: Cell) =>
    (model as { executionState?: string }).executionState === 'running';
  const counted = cells.filter(cell => countOf(cell) === name.execution_count && fits(cell));
  const pending = name.cell_id === null ? cells.filter(cell => isPending(cell) && fits(cell)) : [];
  return counted[0] ?? (pending.length === 1 ? pending[0] : undefined);
}

/** Pairs each of the notebook's cells with its latest run. */
export function latestRuns(panel: NotebookPanel, { runs }: Pick<IContext, 'runs'>): Map<Cell, Run> {
  const all = runs.of(panel.context.localPath);
  const ids = new Set(panel.content.widgets.map(({ model }) => model.id));
  const byKey = new Map<string | number | null, Run[]>();
  for (const run of all) {
    const key = ids.has(run.cell_id ?? '') ? run.cell_id : run.execution_count;
    byKey.set(key, [...(byKey.get(key) ?? []).slice(-4), run]);
  }
  const pairs = panel.content.widgets.flatMap((cell): [Cell, Run][] => {
    const count = countOf(cell);
    const own = [...(byKey.get(cell.model.id) ?? []), ...(count ? (byKey.get(count) ?? []) : [])];
    const run = own
      .filter(each => sourceThatRan(cell.model, each.source_shape) !== undefined)
      .sort((a, b) => b.end - a.end)[0];
    return run && cell.model.type === 'code' ? [[cell, run]] : [];
  });
  return new Map(pairs);
}
