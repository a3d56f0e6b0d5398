import { Notification } from '@jupyterlab/apputils';
import type { NotebookPanel } from '@jupyterlab/notebook';

import type { Actions, IAction } from '../../actions';
import type { ICellRun } from '../../model/cell-runs';
import type { IContext } from '../../model/context';
import { kernelOf } from '../../model/open-widgets';
import { notificationButton } from '../notifier';
import { Banner } from './banner';
import { explain, type Incident, isIncident, kernelIdOf } from './explain';
import { offersAfter } from './offers';
import { isOvertaken, mayYetBePaused } from './overtaken';
import { SeenEvents } from './seen-events';
import { inBrief } from './sentences';

const MOST_AT_ONCE = 3;
const ASK_AGAIN_MS = 300;
const MILD = ['kernel_interrupted', 'output_discarded', 'kernel_culled'];

/**
 * An incident is a death, an idle shutdown, or the guard's interrupt or discarding of output. Each
 * gets one message: a banner in its notebook, or a notification until that notebook is in view.
 */
export class Incidents {
  private readonly announced: SeenEvents;
  private readonly dismissed: SeenEvents;
  private readonly banners = new WeakMap<NotebookPanel, { id: number; banner: Banner }>();
  /** A notebook whose kernel could not be restarted has none, but must keep its banner. */
  private readonly lastKernels = new WeakMap<NotebookPanel, string | undefined>();
  /** The keys are the incidents' IDs. `offered` holds the labels of the buttons. */
  private readonly notifications = new Map<number, { id: string; offered: string }>();
  private askingAgain: number | undefined;

  constructor(
    private readonly context: IContext,
    private readonly actions: Actions,
  ) {
    const server = context.app.serviceManager.serverSettings.baseUrl;
    this.announced = new SeenEvents(`jupyter-resource-monitor:announced:${server}`);
    this.dismissed = new SeenEvents(`jupyter-resource-monitor:dismissed:${server}`);
  }

  update(): void {
    // Only a kernel's latest incident counts, since one that cannot start dies many times.
    const { monitor, remote, runs } = this.context;
    const incidents: Incident[] = [...monitor.events.filter(isIncident), ...remote.deaths()];
    const latest = new Map(incidents.map(event => [kernelIdOf(event) ?? event.type, event]));
    const withheld = [...latest.values()].filter(event => isOvertaken(event, monitor));
    window.clearTimeout(this.askingAgain);
    if (
      monitor.connection === 'live' &&
      withheld.some(each => mayYetBePaused(each, monitor.usage))
    ) {
      // The user's refresh interval can be a minute, and this message must not wait for it.
      this.askingAgain = window.setTimeout(monitor.refresh, ASK_AGAIN_MS);
    }
    const open = new Set(
      [...latest.values()].filter(
        event => !this.dismissed.has(event.id) && !withheld.includes(event),
      ),
    );
    const outOfView = new Set(open);
    runs.notebooks?.forEach(panel => {
      this.lastKernels.set(panel, kernelOf(panel) ?? this.lastKernels.get(panel));
      const event = latest.get(this.lastKernels.get(panel) ?? '');
      this.showBanner(panel, event && open.has(event) ? event : undefined);
      if (event && panel.isVisible) {
        outOfView.delete(event);
      }
    });
    this.notify([...outOfView]);
    incidents.forEach(event => withheld.includes(event) || this.announced.add(event.id));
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
      const { words } = this.context;
      const wasIdle = event.type === 'kernel_culled';
      const banner = new Banner({
        explanation: explain(event, words),
        time: timeOfIncident(event),
        level: event.type.endsWith('kernel_died') ? 'critical' : 'warning',
        findRun: () => this.runOf(event),
        offers: () =>
          wasIdle
            ? [this.actions.startKernel(panel)]
            : offersAfter(event, this.context, this.actions),
        // The admin's advice is about limits, which play no part in an idle shutdown.
        help: wasIdle ? null : this.context.monitor.usage?.help,
        onDismiss: () => {
          this.dismissed.add(event.id);
          this.update();
        },
        words,
      });
      this.banners.set(panel, { id: event.id, banner });
      panel.contentHeader.addWidget(banner);
    }
  }

  private notify(events: Incident[]): void {
    const { words } = this.context;
    for (const [eventId, { id }] of this.notifications) {
      if (!events.some(event => event.id === eventId)) {
        this.notifications.delete(eventId);
        Notification.dismiss(id);
      }
    }
    const news = events.filter(({ id }) => !this.announced.has(id)).slice(-MOST_AT_ONCE);
    for (const event of events) {
      const shown = this.notifications.get(event.id);
      const remedies = offersAfter(event, this.context, this.actions);
      const offers = [...this.opening(event), ...remedies.filter(each => !each.needsNote)];
      const offered = offers.map(({ label }) => label).join();
      const actions = offers.map(({ label, run }) => notificationButton(label, run));
      if (news.includes(event)) {
        const message = inBrief(explain(event, words), timeOfIncident(event), words);
        const type = MILD.includes(event.type) ? 'warning' : 'error';
        const id = Notification.emit(message, type, { autoClose: false, actions });
        this.notifications.set(event.id, { id, offered });
      } else if (shown && shown.offered !== offered) {
        shown.offered = offered;
        // JupyterLab shows a closed notification again with each update, unless `autoClose` is 0.
        const autoClose = document.getElementById(shown.id) ? false : 0;
        Notification.update({ id: shown.id, actions, autoClose });
      }
    }
  }

  private runOf(event: Incident): ICellRun | undefined {
    if (event.type === 'remote_kernel_died') {
      return event.run;
    }
    const { monitor, runs } = this.context;
    if (event.type === 'kernel_culled') {
      return undefined;
    }
    const run = runs.at(kernelIdOf(event), event.time);
    if (event.type !== 'kernel_died') {
      return run;
    }
    // A cell explains only the first death after its start, and none if it reported its end.
    const first = monitor.events.find(
      each =>
        each.type === 'kernel_died' && each.kernel_id === run?.kernelId && each.time >= run.start,
    );
    return run?.lost && first?.id === event.id && !event.failed_to_start ? run : undefined;
  }

  private opening(event: Incident): IAction[] {
    const kernel = this.context.monitor.usage?.kernels.find(({ id }) => id === kernelIdOf(event));
    return kernel?.paths.length ? [this.actions.open(kernel.id)] : [];
  }
}

/** A server's death is reported only when the next server starts. */
function timeOfIncident(event: Incident): number {
  return event.type === 'server_died' ? event.recorded_at : event.time;
}
