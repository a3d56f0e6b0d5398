import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Dialog, ICommandPalette, showDialog } from '@jupyterlab/apputils';
import { INotebookTracker } from '@jupyterlab/notebook';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { IStatusBar } from '@jupyterlab/statusbar';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { Widget } from '@lumino/widgets';

import { loadAlertsWhenNeeded } from './alerts/when-needed';
import { Api } from './api';
import { CellRuns } from './cells/runs';
import { Commands, type IContext } from './context';
import { addGuardCommand } from './guard';
import { Monitor } from './monitor';
import { Settings } from './settings';
import { announceLevels } from './status/announcer';
import { details } from './status/details';
import { StatusWidget } from './status/widget';
import { IResourceMonitor } from './tokens';
import { Words } from './words';

export * from './tokens';

const PLUGIN_ID = 'jupyter-resource-monitor:plugin';

const plugin: JupyterFrontEndPlugin<IResourceMonitor> = {
  id: PLUGIN_ID,
  description: 'Shows resource use against the limits that apply.',
  autoStart: true,
  provides: IResourceMonitor,
  optional: [ITranslator, ISettingRegistry, IStatusBar, ICommandPalette, INotebookTracker],
  activate: (
    app: JupyterFrontEnd,
    translator: ITranslator | null,
    registry: ISettingRegistry | null,
    statusBar: IStatusBar | null,
    palette: ICommandPalette | null,
    notebooks: INotebookTracker | null,
  ) => {
    const words = new Words((translator ?? nullTranslator).load('jupyter_resource_monitor'));
    const api = new Api(app.serviceManager.serverSettings);
    const monitor = new Monitor(api);
    const settings = new Settings();
    settings.changed.connect(() => (monitor.refreshSeconds = settings.current.refreshSeconds));
    if (registry) {
      settings.follow(registry, PLUGIN_ID).catch(console.warn);
    }
    const context: IContext = { app, api, monitor, settings, words, runs: new CellRuns(notebooks) };
    addGuardCommand(context);
    loadAlertsWhenNeeded(context);
    announceLevels(monitor, words);
    app.commands.addCommand(Commands.show, {
      label: words.trans.__('Show Resources'),
      execute: () => {
        monitor.refresh();
        const body = new Widget();
        body.addClass('jp-ResourceDetails');
        body.node.textContent = details(monitor, words);
        void showDialog({ title: words.trans.__('Resources'), body, buttons: [Dialog.okButton()] });
      },
    });
    for (const command of Object.values(Commands)) {
      palette?.addItem({ command, category: words.trans.__('Resources') });
    }
    const status = new StatusWidget(
      monitor,
      settings,
      words,
      () => void app.commands.execute(Commands.show),
    );
    if (statusBar) {
      // Items of the default priority are hidden in a narrow window.
      statusBar.registerStatusItem(PLUGIN_ID, {
        item: status,
        align: 'left',
        rank: 2,
        priority: 1,
      });
    } else {
      app.shell.add(status, 'top', { rank: 10_000 });
    }
    return monitor;
  },
};

export default plugin;
