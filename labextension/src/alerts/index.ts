import { Notification } from '@jupyterlab/apputils';

import '../../style/alerts.css';
import { Actions } from '../actions';
import { Commands, type IContext } from '../context';
import { Incidents } from './incidents';
import { asNotificationAction } from './notification-action';
import { Notifier } from './notifier';
import { remoteWarningsOf } from './remote';
import { explainIfServerVanishes } from './vanished';
import { type IWarning, warningsOf } from './warnings';

export function startAlerts(context: IContext): void {
  const { app, monitor, remote, settings, words } = context;
  const actions = new Actions(context);
  const incidents = new Incidents(context, actions);

  const actionsFor = ({ key, consumer }: IWarning) => {
    const show = {
      id: 'show',
      label: words.trans.__('Details'),
      run: () => void app.commands.execute(Commands.show),
    };
    // A notification has room for three buttons, and an interrupt loses less than a shutdown.
    const fitting = (consumer ? actions.for(consumer) : []).filter(
      ({ id }, _, all) => id !== 'shut-down' || !all.some(other => other.id === 'interrupt'),
    );
    return [...(key === 'deadline' ? [actions.saveAll()] : fitting), show].map(
      asNotificationAction,
    );
  };
  const notifier = new Notifier(Notification, actionsFor);

  const update = () => {
    const { usage } = monitor;
    if (usage) {
      const ofRemote = remote.all().flatMap(each => remoteWarningsOf(each, words));
      notifier.update(settings.current.warnings ? [...warningsOf(usage, words), ...ofRemote] : []);
    }
    incidents.update();
  };
  explainIfServerVanishes(monitor, words);
  monitor.changed.connect(update);
  remote.changed.connect(update);
  settings.changed.connect(update);
  update();
}
