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

import { addGuardCommand } from './actions/guard-command';
import { saveWhenAsked } from './actions/save-when-asked';
import { loadAlertsWhenNeeded } from './alerts/when-needed';
import { loadCellNotesWhenNeeded } from './cells/when-needed';
import { Api } from './model/api';
import { CellRuns } from './model/cell-runs';
import { Commands, type IContext } from './model/context';
import { Monitor } from './model/monitor';
import { RemoteKernels } from './model/remote/kernels';
import { Settings } from './model/settings';
import { addPanel } from './panel/sidebar-tab';
import { announceLevels } from './status/announcer';
import { addStatusItem } from './status/widget';
import { Words } from './text/words';
import { IResourceMonitor } from './tokens';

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
