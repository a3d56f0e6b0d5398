import { guardPlugin } from './actions/guard-plugin';
import { deathsPlugin, pausesPlugin, warningsPlugin } from './alerts/plugins';
import { cellFiguresPlugin, refusalsPlugin } from './cells/plugin';
import { clusterPlugin } from './cluster/plugin';
import { freeMemoryPlugin } from './inspection/plugin';
import { mainPlugin } from './main-plugin';
import { panelPlugin } from './panel/plugin';
import { statusPlugin } from './status/plugin';

export * from './tokens';

export default [
  mainPlugin,
  statusPlugin,
  panelPlugin,
  clusterPlugin,
  warningsPlugin,
  deathsPlugin,
  cellFiguresPlugin,
  guardPlugin,
  pausesPlugin,
  refusalsPlugin,
  freeMemoryPlugin,
];
