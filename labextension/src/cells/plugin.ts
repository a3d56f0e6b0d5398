import { NotebookActions } from '@jupyterlab/notebook';

import { featurePlugin, type IContext } from '../model/context';
import { rememberSource } from './source';

export const cellFiguresPlugin = featurePlugin(
  'cell-figures',
  'Marks the running line, and shows time, memory and CPU under the cells that take much of them.',
  [],
  async context => {
    NotebookActions.executionScheduled.connect((_, { cell }) => rememberSource(cell.model));
    context.extraSections.push(async () => new (await import('./section')).CellsSection(context));
    await firstNotebook(context);
    (await import('./figures')).showFigures(context);
  },
);

/** A page with no notebook has no cells, and needs none of their code. */
function firstNotebook({ notebooks }: IContext): Promise<void> {
  return new Promise(resolve =>
    notebooks?.size ? resolve() : notebooks?.widgetAdded.connect(() => resolve()),
  );
}
