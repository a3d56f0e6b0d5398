import { featurePlugin } from '../model/context';
import { CellNotes } from './notes';

export const cellFiguresPlugin = featurePlugin(
  'cell-figures',
  'Shows time, memory and CPU under the cells that took much of them.',
  [],
  context => new CellNotes(context),
);
