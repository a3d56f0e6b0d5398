import { Notification } from '@jupyterlab/apputils';

import { Actions, type IAction } from '../../actions';
import { Commands, type IContext } from '../../model/context';
import { inspectionsOf } from '../../model/inspections';
import { kernelOf, type MainWidget, openWidgets } from '../../model/open-widgets';
import type { Pause, Processes, Usage } from '../../tokens';
import { Notifier } from '../notifier';
import { type IPauseView, PauseBanner } from './banner';
import { bestToFree, hasRoomToInspect, type Holder } from './room';
import {
  countdown,
  holderName,
  pauseAdvice,
  pauseAsOf,
  pauseHeadline,
  pauseInBrief,
} from './sentences';

const TICK_MS = 500;
const BREAKDOWN_EVERY_MS = 2000;

/**
 * Gives each pause one message, drawn from the present reading: a banner above its notebook or
 * console, or a notification while that is out of view or it has none.
 */
export class PauseMessages {
  private readonly actions: Actions;
  private readonly banners = new Map<MainWidget, PauseBanner>();
  private readonly buttons = new Map<string, IAction[]>();
  private readonly notifier = new Notifier(Notification, ({ key }) => this.buttons.get(key) ?? []);
  private breakdown: Processes | null = null;
  private breakdownDue = 0;
  /** The server's clock minus the page's, in seconds. The freshest reading gives the highest. */
  private clockOffset = -Infinity;
  private timer: number | undefined;

  constructor(private readonly context: IContext) {
    this.actions = new Actions(context);
  }

  update(): void {
    const { usage } = this.context.monitor;
    if (!usage) {
      return;
    }
    window.clearTimeout(this.timer);
    if (usage.guard.paused.length) {
      this.clockOffset = Math.max(this.clockOffset, usage.time - performance.now() / 1000);
      this.timer = window.setTimeout(() => this.update(), TICK_MS);
      void this.readBreakdown();
    } else {
      this.clockOffset = -Infinity;
      this.breakdown = null;
    }
    const inView = this.showBanners(usage);
    this.notify(
      usage.guard.paused.filter(pause => !inView.has(pause)),
      usage,
    );
  }

  /** Returns the pauses whose banners are in view. */
  private showBanners(usage: Usage): Set<Pause> {
    const { app, words } = this.context;
    const inView = new Set<Pause>();
    const unused = new Map(this.banners);
    for (const widget of openWidgets(app)) {
      const pause = usage.guard.paused.find(each => each.kernel_id === kernelOf(widget));
      if (!pause || !widget.contentHeader) {
        continue;
      }
      let banner = this.banners.get(widget);
      if (!banner) {
        this.banners.set(
          widget,
          (banner = new PauseBanner(words.trans.__('Paused for lack of memory'))),
        );
        widget.contentHeader.addWidget(banner);
      }
      banner.draw(this.view(pause, usage));
      unused.delete(widget);
      if (widget.isVisible) {
        inView.add(pause);
      }
    }
    for (const [widget, banner] of unused) {
      this.banners.delete(widget);
      const hadFocus = banner.node.contains(document.activeElement);
      banner.dispose();
      if (hadFocus) {
        widget.activate();
      }
    }
    return inView;
  }

  private view(pause: Pause, usage: Usage): IPauseView {
    const { monitor, words } = this.context;
    const headline = pauseHeadline(pause, words);
    if (monitor.connection !== 'live') {
      const advice = words.connection(monitor.connection, usage.time);
      return { headline, advice, actions: [], countdown: '' };
    }
    const holder = this.holderFor(pause, usage);
    return {
      headline,
      advice: pauseAdvice(pause, holder, usage, words),
      actions: [
        ...this.freeingInside(holder),
        ...this.ending(holder),
        this.actions.endPaused(pause),
        ...this.details(),
      ],
      countdown: countdown(pause, this.now, words),
    };
  }

  private notify(pauses: Pause[], usage: Usage): void {
    const { monitor, words } = this.context;
    const isLive = monitor.connection === 'live';
    this.buttons.clear();
    this.notifier.update(
      pauses.map(pause => {
        const key = `${pause.pid} ${pause.since}`;
        this.buttons.set(key, isLive ? this.notificationButtons(pause, usage) : []);
        const message = isLive
          ? pauseInBrief(pause, this.now, words)
          : pauseAsOf(pause, usage, words);
        return { key, level: 'critical', message };
      }),
    );
  }

  /** Details is not offered, because it would close the only message that tells of the pause. */
  private notificationButtons(pause: Pause, usage: Usage): IAction[] {
    const end = this.actions.endPaused(pause);
    const holder = this.holderFor(pause, usage);
    return [
      // There is room for three buttons. Open leads to the banner, which has the fourth.
      ...(pause.kernel_id !== null && pause.paths.length
        ? [this.actions.open(pause.kernel_id)]
        : this.freeingInside(holder, 20)),
      ...this.ending(holder, 20),
      pause.is_kernel ? { ...end, label: this.context.words.trans.__('End its kernel') } : end,
    ];
  }

  /** A kernel that is answering Free memory still counts as idle, or its buttons would go. */
  private holderFor(pause: Pause, usage: Usage): Holder | null {
    const inspections = inspectionsOf(this.context);
    const kernels = usage.kernels.map(kernel =>
      inspections.isDisturbing(kernel.id) ? { ...kernel, active: false } : kernel,
    );
    return bestToFree(pause, { ...usage, kernels }, this.breakdown);
  }

  private freeingInside(holder: Holder | null, longestName?: number): IAction[] {
    const name = holder ? holderName(holder, this.context.words, longestName) : '';
    const canAsk = holder && 'kernel' in holder && hasRoomToInspect(this.context.monitor.usage);
    return canAsk ? this.actions.freeMemory(holder.kernel.id, name) : [];
  }

  private ending(holder: Holder | null, longestName?: number): IAction[] {
    const { words } = this.context;
    if (!holder) {
      return [];
    }
    const name = holderName(holder, words, longestName);
    const action =
      'kernel' in holder
        ? this.actions.shutDown(holder.kernel.id)
        : this.actions.stop(holder.job, name);
    return [{ ...action, label: words.trans.__('%1 %2', action.label, name) }];
  }

  private details(): IAction[] {
    const { app, words } = this.context;
    const run = () => void app.commands.execute(Commands.show, { resource: 'memory' });
    return app.commands.hasCommand(Commands.show)
      ? [{ id: 'show', label: words.trans.__('Details'), run }]
      : [];
  }

  /** The server's time, which runs on between readings. */
  private get now(): number {
    return this.clockOffset + performance.now() / 1000;
  }

  /** A reading lists kernels but not jobs, so those are fetched while something is paused. */
  private async readBreakdown(): Promise<void> {
    const { api, monitor } = this.context;
    if (
      performance.now() >= this.breakdownDue &&
      monitor.connection === 'live' &&
      !document.hidden
    ) {
      this.breakdownDue = Infinity;
      this.breakdown = await (monitor.pushed.processes ?? api.processes().catch(() => null));
      this.breakdownDue = performance.now() + BREAKDOWN_EVERY_MS;
      this.update();
    }
  }
}
