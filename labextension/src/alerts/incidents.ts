import { Notification } from '@jupyterlab/apputils';
import type { NotebookPanel } from '@jupyterlab/notebook';

import type { Actions, IAction } from '../actions';
import { Commands, type IContext } from '../context';
import { kernelIn } from '../kernel-messages';
import { Banner } from './banner';
import { explain, type Incident, isIncident } from './explanations';
import { asNotificationAction } from './notification-action';
import { SeenEvents } from './seen';

const MOST_AT_ONCE = 3;
const BESIDE_A_BANNER_MS = 15_000;

/** Tells of each death or interrupt: once in a notification, and in its notebook until dismissed. */
export class Incidents {
  private readonly announced: SeenEvents;
  private readonly dismissed: SeenEvents;
  private readonly banners = new WeakMap<NotebookPanel, { id: number; banner: Banner }>();
  private readonly notifications = new Map<string, string>();

  constructor(
    private readonly context: IContext,
    private readonly actions: Actions,
  ) {
    const server = context.app.serviceManager.serverSettings.baseUrl;
    this.announced = new SeenEvents(`jupyter-resource-monitor:announced:${server}`);
    this.dismissed = new SeenEvents(`jupyter-resource-monitor:dismissed:${server}`);
  }

  update(): void {
    // One for each kernel: a kernel that cannot start dies several times in a row.
    const { monitor, remote } = this.context;
    const incidents: Incident[] = [...monitor.events.filter(isIncident), ...remote.deaths()];
    const latest = new Map(incidents.map(event => [subjectOf(event), event]));
    this.context.runs.notebooks?.forEach(panel => {
      const event = latest.get(kernelIn(panel) ?? '');
      this.showBanner(panel, event && !this.dismissed.has(event.id) ? event : undefined);
    });
    const news = [...latest.values()].filter(event => !this.announced.has(event.id));
    news.slice(-MOST_AT_ONCE).forEach(event => this.announce(event));
    incidents.forEach(event => this.announced.add(event.id));
  }

  private showBanner(panel: NotebookPanel, event: Incident | undefined): void {
    const shown = this.banners.get(panel);
    if (shown?.id === event?.id) {
      shown?.banner.update();
      return;
    }
    shown?.banner.dispose();
    this.banners.delete(panel);
    if (event) {
      const { words, runs } = this.context;
      const banner = new Banner({
        explanation: explain(event, words),
        level: event.type.endsWith('kernel_died') ? 'critical' : 'warning',
        findRun: () =>
          event.type === 'remote_kernel_died' ? event.run : runs.at(kernelOf(event), event.time),
        actions: () => this.offers(event),
        onDismiss: () => this.dismiss(event),
        words,
      });
      this.banners.set(panel, { id: event.id, banner });
      panel.contentHeader.addWidget(banner);
    }
  }

  private announce(event: Incident): void {
    const { words, runs } = this.context;
    const kernelId = kernelOf(event);
    const inView = runs.notebooks?.find(panel => panel.isVisible && kernelIn(panel) === kernelId);
    const actions = inView ? [] : this.offers(event);
    if (!inView && kernelId !== null && 'paths' in event && event.paths.length) {
      actions.unshift(this.actions.open(kernelId));
    }
    this.withdraw(event);
    const id = Notification.emit(
      explain(event, words).headline,
      event.type === 'kernel_interrupted' ? 'warning' : 'error',
      {
        autoClose: inView ? BESIDE_A_BANNER_MS : false,
        actions: actions.map(asNotificationAction),
      },
    );
    this.notifications.set(subjectOf(event), id);
  }

  private offers(event: Incident): IAction[] {
    const { app, monitor, words } = this.context;
    const guard = monitor.usage?.guard;
    if (!explain(event, words).guardWouldHelp || !guard?.changeable || guard.enabled) {
      return [];
    }
    const run = () => void app.commands.execute(Commands.toggleGuard, { enabled: true });
    return [{ id: 'guard', label: words.trans.__('Interrupt such cells in time'), run }];
  }

  private dismiss(event: Incident): void {
    this.dismissed.add(event.id);
    this.withdraw(event);
    this.update();
  }

  private withdraw(event: Incident): void {
    const shown = this.notifications.get(subjectOf(event));
    if (shown) {
      Notification.dismiss(shown);
    }
  }
}

function kernelOf(event: Incident): string | null {
  return 'kernel_id' in event ? event.kernel_id : null;
}

/** A later incident replaces an earlier one of the same subject. */
function subjectOf(event: Incident): string {
  return kernelOf(event) ?? event.type;
}
