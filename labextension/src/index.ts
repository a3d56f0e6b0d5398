import { guardPlugin } from './actions/guard-plugin';
import { cellFiguresPlugin } from './cells/plugin';
import { clusterPlugin } from './cluster/plugin';
import { freeMemoryPlugin } from './inspection/plugin';
import { mainPlugin } from './main-plugin';
import { messagePlugins } from './messages/plugins';
import { panelPlugin } from './panel/plugin';
import { savingPlugin } from './saving/plugin';
import { statusPlugin } from './status/plugin';

export * from './tokens';

export default [
  mainPlugin,
  statusPlugin,
  panelPlugin,
  clusterPlugin,
  ...messagePlugins,
  cellFiguresPlugin,
  guardPlugin,
  freeMemoryPlugin,
  savingPlugin,
];
