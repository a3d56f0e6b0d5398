import type { ICellModel } from '@jupyterlab/cells';

const [VERSIONS_KEPT, CELLS_KEPT] = [3, 5000];
/**
 * For each cell, its text as it was when it was sent or first seen running, by its shape.
 * The key is its ID, since moving a cell makes a new model.
 */
const sources = new Map<string, Map<number, string>>();

/** The server's `source_shape`, which _runs/source.py works out in the same way. */
export function shapeOf(source: string): number {
  return source
    .split('\n')
    .reduce((shape, line) => (shape * 31 + [...line].length + 1) % 2 ** 31, 0);
}

export function rememberSource(model: ICellModel): void {
  const source = model.sharedModel.getSource();
  const kept = [...(sources.get(model.id) ?? [])].slice(1 - VERSIONS_KEPT);
  sources.delete(model.id);
  sources.set(model.id, new Map([...kept, [shapeOf(source), source]]));
  if (sources.size > CELLS_KEPT) {
    sources.delete(sources.keys().next().value!);
  }
}

/** Returns the text that was run, or undefined if the cell was edited before this page saw it. */
export function sourceThatRan(model: ICellModel, shape: number): string | undefined {
  if (!sources.get(model.id)?.has(shape) && shapeOf(model.sharedModel.getSource()) === shape) {
    rememberSource(model);
  }
  return sources.get(model.id)?.get(shape);
}

/** Returns where a line of the text that ran is now, or null if that cannot be told. */
export function lineNow(model: ICellModel, shape: number, line: number | null): number | null {
  const ran = sourceThatRan(model, shape);
  return line && ran !== undefined ? followLine(ran, model.sharedModel.getSource(), line) : null;
}

export function followLine(before: string, after: string, line: number): number | null {
  const [then, now] = [before.split('\n'), after.split('\n')];
  const isSame = (count: number, from: 0 | -1) =>
    Array.from({ length: count }, (_, index) => (from ? -1 - index : index)).every(
      index => then.at(index) === now.at(index),
    );
  if (isSame(line, 0)) {
    return line;
  }
  if (isSame(then.length - line + 1, -1)) {
    return line + now.length - then.length;
  }
  const text = then[line - 1] ?? '';
  const isUnique = (lines: string[]) => lines.filter(each => each === text).length === 1;
  return isUnique(then) && isUnique(now) ? now.indexOf(text) + 1 : null;
}
