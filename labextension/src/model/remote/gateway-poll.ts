import { URLExt } from '@jupyterlab/coreutils';
import { type Kernel, ServerConnection } from '@jupyterlab/services';
import { Poll } from '@lumino/polling';

import type { IContext } from '../context';

const INTERVAL_MS = 5000;
/** A single failure may only mean that the gateway is busy. */
const FAILURES_NEEDED = 2;

/**
 * No message reports a kernel that dies with its gateway, or while its notebook is closed. So this
 * asks the server about kernels that may have died. The request does not reach them.
 */
export function askAfterRemoteKernels({ app, monitor, remote }: IContext): Poll {
  const settings = app.serviceManager.serverSettings;
  // Ask for the whole list, because for one kernel the server does not consult the gateway.
  const url = `${URLExt.join(settings.baseUrl, 'api/kernels')}?no_track_activity=1`;
  let failures = 0;
  const ask = async () => {
    const response = await ServerConnection.makeRequest(url, {}, settings);
    // A proxy also gives such a status once the server itself has gone.
    failures = response.status >= 500 && monitor.connection === 'live' ? failures + 1 : 0;
    if (response.ok) {
      const kernels = (await response.json()) as Kernel.IModel[];
      kernels.forEach(({ id, execution_state: state }) => remote.noteState(id, state));
    } else if (failures >= FAILURES_NEEDED) {
      remote.inDoubt().forEach(id => remote.noteNoGateway(id));
    }
  };
  return new Poll({
    name: 'jupyter-resource-monitor:remote-kernels',
    factory: ask,
    frequency: { interval: INTERVAL_MS, backoff: false },
    standby: () => document.hidden || !remote.inDoubt().length,
  });
}
