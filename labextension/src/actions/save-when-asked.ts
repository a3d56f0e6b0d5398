import type { JupyterFrontEnd } from '@jupyterlab/application';

import { kernelOf, openWidgets } from '../model/open-widgets';

/** A tab sends this for each document that it was asked to save. */
export interface ISaveReport {
  request: number;
  copy: number;
  path: string;
  state: 'saving' | 'saved' | 'failed';
}

/** A tab sends this for each console, which is connected to a kernel but has nothing to save. */
export interface IConsoleReport {
  request: number;
  kernelId: string;
  state: 'console';
}

/** Reaches this browser's other tabs of the same server. Notebook 7 has one for each document. */
export function saveChannel(app: JupyterFrontEnd): BroadcastChannel {
  const server = app.serviceManager.serverSettings.baseUrl;
  return new BroadcastChannel(`jupyter-resource-monitor:save:${server}`);
}

/** Saves this page's documents when Save all is clicked in any tab, this one included. */
export function saveWhenAsked(app: JupyterFrontEnd): void {
  const channel = saveChannel(app);
  // Jupyter would take an overlapping save for a change on disk, and offer to reload the document.
  const underWay = new Map<object, Promise<void>>();
  channel.onmessage = ({ data }: MessageEvent<{ request: number } | ISaveReport>) => {
    if ('state' in data) {
      return;
    }
    for (const widget of openWidgets(app).filter(each => !each.context)) {
      const kernelId = kernelOf(widget);
      if (kernelId) {
        channel.postMessage({ request: data.request, kernelId, state: 'console' });
      }
    }
    for (const context of new Set(openWidgets(app).flatMap(widget => widget.context ?? []))) {
      const about = { request: data.request, copy: Math.random(), path: context.path };
      const report = (state: ISaveReport['state']) => channel.postMessage({ ...about, state });
      // Saving an unchanged copy could overwrite the changes made in another tab.
      if (context.model.dirty) {
        report('saving');
        const saving =
          underWay.get(context) ?? context.save().finally(() => underWay.delete(context));
        underWay.set(context, saving);
        saving.then(
          () => report('saved'),
          () => report('failed'),
        );
      } else {
        report('saved');
      }
    }
  };
}
