import '../../style/alerts.css';

import { Notification } from '@jupyterlab/apputils';

import { Actions } from '../actions';
import { Commands, type IContext } from '../model/context';
import { NOTIFICATION_LENGTH } from '../text/words';
import { buttonsFor } from './buttons';
import { Incidents } from './deaths/incidents';
import { explainIfServerVanishes } from './deaths/server-not-answering';
import { presentWarnings, remoteWarningsOf, withHelp } from './messages';
import { Notifier } from './notifier';
import { PauseMessages } from './pauses/messages';
import { markTabTitle } from './pauses/tab-title';

/** The figures show what the end of a pause has freed only after this long. */
const SETTLE_SECONDS = 2;
const PAUSES_PLUGIN_ID = 'jupyter-resource-monitor:pauses';

export function startWarnings(context: IContext): void {
  const { app, monitor, remote, settings, words } = context;
  const actions = new Actions(context);
  const notifier = new Notifier(Notification, warning => {
    const resource = warning.line ?? warning.key;
    const run = () => void app.commands.execute(Commands.show, { resource });
    const details = { id: 'show', label: words.trans.__('Details'), target: resource, run };
    const buttons = buttonsFor(warning, actions, words);
    // The panel adds nothing to the admin's advice, unless the notification cuts that short.
    const hasMore = warning.key !== 'help' || warning.message.length > NOTIFICATION_LENGTH;
    return hasMore && app.commands.hasCommand(Commands.show) ? [...buttons, details] : buttons;
  });
  let pausedAt = -Infinity;
  follow(context, () => {
    const { usage, connection } = monitor;
    if (usage) {
      if (usage.guard.paused.length && app.hasPlugin(PAUSES_PLUGIN_ID)) {
        pausedAt = usage.time;
      }
      // A pause has its own message about memory, with the only buttons that can help.
      const isAboutPause = Math.abs(usage.time - pausedAt) < SETTLE_SECONDS;
      const ofRemote = remote.all().flatMap(each => remoteWarningsOf(each, words));
      const ofServer = presentWarnings(usage, connection, words).filter(
        ({ key }) => key !== 'memory' || !isAboutPause,
      );
      const warnings = settings.current.warnings ? [...ofServer, ...ofRemote] : [];
      notifier.update(withHelp(warnings, usage, words));
    }
  });
}

export function startDeaths(context: IContext): void {
  const incidents = new Incidents(context, new Actions(context));
  explainIfServerVanishes(context);
  follow(context, () => incidents.update());
}

export function startPauses(context: IContext): void {
  const messages = new PauseMessages(context);
  follow(context, () => {
    messages.update();
    markTabTitle(context);
  });
}

function follow({ app, monitor, remote, settings }: IContext, update: () => void): void {
  monitor.changed.connect(update);
  remote.changed.connect(update);
  settings.changed.connect(update);
  app.shell.currentChanged?.connect(update);
  update();
}
