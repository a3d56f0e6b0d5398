import type { JupyterFrontEnd } from '@jupyterlab/application';

import type { Words } from '../text/words';
import type { Api } from './api';
import type { CellRuns } from './cell-runs';
import type { Monitor } from './monitor';
import type { RemoteKernels } from './remote/kernels';
import type { Settings } from './settings';

/** What every view is given. */
export interface IContext {
  readonly app: JupyterFrontEnd;
  readonly api: Api;
  readonly monitor: Monitor;
  readonly settings: Settings;
  readonly words: Words;
  readonly runs: CellRuns;
  readonly remote: RemoteKernels;
}

export const Commands = {
  show: 'jupyter-resource-monitor:show',
  toggleGuard: 'jupyter-resource-monitor:toggle-guard',
};
