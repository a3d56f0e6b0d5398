import type { IContext } from '../model/context';

/** Loads the notes under cells when the first cell runs. */
export function loadCellNotesWhenNeeded(context: IContext): void {
  const { started } = context.runs;
  const load = () => {
    if (context.settings.current.cellFigures) {
      started.disconnect(load);
      import('./notes').then(
        ({ CellNotes }) => new CellNotes(context),
        () => started.connect(load),
      );
    }
  };
  started.connect(load);
}
