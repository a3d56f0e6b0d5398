import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { IStatusBar } from '@jupyterlab/statusbar';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';

import { loadAlertsWhenNeeded } from './alerts/when-needed';
import { Api } from './api';
import { CellRuns } from './cell-runs';
import { loadCellNotesWhenNeeded } from './cells/when-needed';
import { Commands, type IContext } from './context';
import { addGuardCommand } from './guard';
import { Monitor } from './monitor';
import { addPanel } from './panel/host';
import { RemoteKernels } from './remote/kernels';
import { saveWhenAsked } from './save-tabs';
import { Settings } from './settings';
import { announceLevels } from './status/announcer';
import { addStatusItem } from './status/widget';
import { IResourceMonitor } from './tokens';
import { Words } from './words';

export * from './tokens';

const PLUGIN_ID = 'jupyter-resource-monitor:plugin';

const plugin: JupyterFrontEndPlugin<IResourceMonitor> = {
  id: PLUGIN_ID,
  description: 'Shows resource use against the limits that apply.',
  autoStart: true,
  provides: IResourceMonitor,
  optional: [
    ITranslator,
    ISettingRegistry,
    IStatusBar,
    ICommandPalette,
    INotebookTracker,
    ILayoutRestorer,
  ],
  activate: (
    app: JupyterFrontEnd,
    translator: ITranslator | null,
    registry: ISettingRegistry | null,
    statusBar: IStatusBar | null,
    palette: ICommandPalette | null,
    notebooks: INotebookTracker | null,
    restorer: ILayoutRestorer | null,
  ) => {
    const api = new Api(app.serviceManager.serverSettings);
    const monitor = new Monitor(api);
    const trans = (translator ?? nullTranslator).load('jupyter_resource_monitor');
    const pathsInUse = () => monitor.usage?.kernels.flatMap(kernel => kernel.paths) ?? [];
    const words = new Words(trans, false, pathsInUse);
    const settings = new Settings();
    settings.changed.connect(() => (monitor.refreshSeconds = settings.current.refreshSeconds));
    if (registry) {
      settings.follow(registry, PLUGIN_ID).catch(console.warn);
    }
    const runs = new CellRuns(notebooks);
    const remote = new RemoteKernels(monitor, runs);
    const context: IContext = { app, api, monitor, settings, words, runs, remote };

    addStatusItem(context, statusBar);
    addPanel(context, restorer);
    addGuardCommand(context);
    announceLevels(context);
    saveWhenAsked(app);
    loadAlertsWhenNeeded(context);
    loadCellNotesWhenNeeded(context);
    for (const command of Object.values(Commands)) {
      palette?.addItem({ command, category: trans.__('Resources') });
    }
    return monitor;
  },
};

export default plugin;
