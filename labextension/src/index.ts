import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { IStatusBar } from '@jupyterlab/statusbar';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { Widget } from '@lumino/widgets';

import { Api } from './api';
import { Monitor } from './monitor';
import { Settings } from './settings';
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
  optional: [ITranslator, ISettingRegistry, IStatusBar],
  activate: (
    app: JupyterFrontEnd,
    translator: ITranslator | null,
    registry: ISettingRegistry | null,
    statusBar: IStatusBar | null,
  ) => {
    const words = new Words((translator ?? nullTranslator).load('jupyter_resource_monitor'));
    const monitor = new Monitor(new Api(app.serviceManager.serverSettings));
    const settings = new Settings();
    settings.changed.connect(() => (monitor.refreshSeconds = settings.current.refreshSeconds));
    if (registry) {
      settings.follow(registry, PLUGIN_ID).catch(console.warn);
    }
    const status = new StatusWidget(monitor, settings, words, () => {
      monitor.refresh();
      const body = new Widget();
      body.addClass('jp-ResourceDetails');
      body.node.textContent = details(monitor, words);
      void showDialog({ title: words.trans.__('Resources'), body, buttons: [Dialog.okButton()] });
    });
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
