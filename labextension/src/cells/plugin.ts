import { featurePlugin, type IContext } from '../model/context';

export const cellFiguresPlugin = featurePlugin(
  'cell-figures',
  'Shows time, memory and CPU under the cells that took much of them.',
  [],
  async context => {
    await firstNotebook(context);
    return new (await import('./notes')).CellNotes(context);
  },
);

export const refusalsPlugin = featurePlugin(
  'refusals',
  'Offers a way on, under a cell whose request for memory was refused.',
  [],
  async context => {
    await firstNotebook(context);
    return new (await import('./refusals')).RefusalNotes(context);
  },
);

/** A page with no notebook has no cells, and needs none of their code. */
function firstNotebook({ runs: { notebooks } }: IContext): Promise<void> {
  return new Promise(resolve =>
    notebooks?.size ? resolve() : notebooks?.widgetAdded.connect(() => resolve()),
  );
}
