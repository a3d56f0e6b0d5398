import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Widget } from '@lumino/widgets';
import { IResourceMonitor } from 'jupyter-resource-monitor';

export default {
  id: 'memory-badge:plugin',
  autoStart: true,
  requires: [IResourceMonitor],
  activate: (app: JupyterFrontEnd, monitor: IResourceMonitor): void => {
    const badge = new Widget();
    badge.id = 'memory-badge';
    app.shell.add(badge, 'top');
    monitor.changed.connect(({ usage }) => {
      const free = usage?.memory.available ?? null;
      badge.node.textContent = free === null ? '' : `${Math.round(free / 2 ** 20)} MiB free`;
    });
    monitor.eventAdded.connect((_, event) => (badge.node.title = `Last event: ${event.type}`));
  },
};
