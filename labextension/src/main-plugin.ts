import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { INotebookTracker, NotebookActions } from '@jupyterlab/notebook';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';

import { saveWhenAsked } from './actions/save-when-asked';
import { Api } from './model/api';
import { contexts } from './model/context';
import { onStreamedEvent } from './model/event-stream';
import { Monitor } from './model/monitor';
import { NotebookRuns } from './model/runs';
import { SavedVariables } from './model/saves';
import { Settings } from './model/settings';
import { Words } from './text/words';
import { IResourceMonitor } from './tokens';

export const mainPlugin: JupyterFrontEndPlugin<IResourceMonitor> = {
  id: 'jupyter-resource-monitor:plugin',
  description: "Reads the server's resource use. The monitor's other plugins are off without it.",
  autoStart: true,
  provides: IResourceMonitor,
  optional: [ITranslator, ISettingRegistry, INotebookTracker],
  activate: (
    app,
    translator: ITranslator | null,
    registry: ISettingRegistry | null,
    notebooks: INotebookTracker | null,
  ) => {
    const api = new Api(app.serviceManager.serverSettings);
    const monitor = new Monitor(api);
    onStreamedEvent(app, ({ type }) => type.endsWith('_paused') && monitor.notePause());
    // The server is slow to notice these by itself, since none of them makes a kernel busy.
    app.serviceManager.sessions.runningChanged.connect(monitor.refresh);
    app.shell.currentChanged?.connect(monitor.refresh);
    notebooks?.widgetAdded.connect((_, panel) => panel.disposed.connect(monitor.refresh));
    const trans = (translator ?? nullTranslator).load('jupyter_resource_monitor');
    const pathsInUse = () => monitor.usage?.kernels.flatMap(kernel => kernel.paths) ?? [];
    const words = new Words(trans, false, pathsInUse);
    const settings = new Settings();
    settings.changed.connect(() => (monitor.refreshSeconds = settings.current.refreshSeconds));
    // With a long refresh interval, a message would outlast the cell that made it untrue.
    const refreshSoon = () =>
      settings.current.refreshSeconds > 1 && setTimeout(monitor.refresh, 500);
    NotebookActions.executionScheduled.connect(refreshSoon);
    NotebookActions.executed.connect(refreshSoon);
    if (registry) {
      settings.follow(registry, mainPlugin.id).catch(console.warn);
    }
    const runs = new NotebookRuns(api, monitor, notebooks);
    const saves = new SavedVariables(api, monitor);
    const parts = { app, api, monitor, settings, words, notebooks, runs, saves };
    const context = { ...parts, extraSections: [] };
    contexts.set(monitor, context);
    saveWhenAsked(app);
    return monitor;
  },
};
