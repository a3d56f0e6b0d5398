import { Notification } from '@jupyterlab/apputils';

import '../../style/alerts.css';
import { Actions } from '../actions';
import { Commands, type IContext } from '../model/context';
import { askAfterRemoteKernels } from '../model/remote/gateway-poll';
import { buttonsFor } from './buttons';
import { Incidents } from './deaths/incidents';
import { explainIfServerVanishes } from './deaths/server-not-answering';
import { presentWarnings, remoteWarningsOf } from './messages';
import { Notifier } from './notifier';

export function startAlerts(context: IContext): void {
  const { app, monitor, remote, settings, words } = context;
  const actions = new Actions(context);
  const incidents = new Incidents(context, actions);

  const notifier = new Notifier(Notification, warning => {
    const resource = warning.line ?? warning.key;
    const run = () => void app.commands.execute(Commands.show, { resource });
    const details = { id: 'show', label: words.trans.__('Details'), target: resource, run };
    return [...buttonsFor(warning, actions, words), details];
  });

  const update = () => {
    const { usage, connection } = monitor;
    if (usage) {
      const ofRemote = remote.all().flatMap(each => remoteWarningsOf(each, words));
      const ofServer = presentWarnings(usage, connection, words);
      notifier.update(settings.current.warnings ? [...ofServer, ...ofRemote] : []);
    }
    incidents.update();
  };
  explainIfServerVanishes(context);
  askAfterRemoteKernels(context);
  monitor.changed.connect(update);
  remote.changed.connect(update);
  settings.changed.connect(update);
  app.shell.currentChanged?.connect(update);
  update();
}
