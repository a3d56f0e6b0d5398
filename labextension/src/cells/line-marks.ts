import { StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView } from '@codemirror/view';
import type { Cell } from '@jupyterlab/cells';

const MARK = Decoration.line({ class: 'jp-ResourceRunningLine' });
const moveMark = StateEffect.define<number | null>();
const markField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { changes, effects, newDoc }) {
    const line = effects.find(effect => effect.is(moveMark))?.value;
    if (line === undefined) {
      return marks.map(changes);
    }
    return Decoration.set(line && line <= newDoc.lines ? MARK.range(newDoc.line(line).from) : []);
  },
  provide: field => EditorView.decorations.from(field),
});

/** Marks one line in the editor of each of some cells. */
export class LineMarks {
  private marked: Cell[] = [];

  show(lines: ReadonlyMap<Cell, number | null>): void {
    for (const cell of new Set([...this.marked, ...lines.keys()])) {
      // A cell that has never been in view has no editor yet.
      const view = cell.isDisposed ? null : (cell.editor as { editor?: unknown } | null)?.editor;
      if (view instanceof EditorView) {
        mark(view, lines.get(cell) ?? null);
      }
    }
    this.marked = [...lines.keys()];
  }
}

function mark(view: EditorView, line: number | null): void {
  const present = view.state.field(markField, false)?.iter();
  if (line === (present?.value ? view.state.doc.lineAt(present.from).number : null)) {
    return;
  }
  if (!present) {
    view.dispatch({ effects: StateEffect.appendConfig.of(markField) });
  }
  view.dispatch({ effects: moveMark.of(line) });
}
