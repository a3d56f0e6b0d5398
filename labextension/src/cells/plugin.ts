import { featurePlugin } from '../model/context';
import { CellNotes } from './notes';
import { RefusalNotes } from './refusals';

export const cellFiguresPlugin = featurePlugin(
  'cell-figures',
  'Shows time, memory and CPU under the cells that took much of them.',
  [],
  context => new CellNotes(context),
);

export const refusalsPlugin = featurePlugin(
  'refusals',
  'Says under a cell that its allocation was refused, and offers to allow it.',
  [],
  context => new RefusalNotes(context),
);
