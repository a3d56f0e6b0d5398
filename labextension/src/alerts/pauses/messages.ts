import { Notification } from '@jupyterlab/apputils';

import { Actions, type IAction } from '../../actions';
import { Commands, type IContext } from '../../model/context';
import { kernelOf, type MainWidget, openWidgets } from '../../model/open-widgets';
import type { Consumer, Pause, Usage } from '../../tokens';
import { Notifier } from '../notifier';
import { type IPauseView, PauseBanner } from './banner';
import {
  countdown,
  holderName,
  holderOf,
  pauseAdvice,
  pauseAsOf,
  pauseHeadline,
  pauseInBrief,
} from './sentences';

const TICK_MS = 500;

/**
 * Gives each pause one message, drawn from the present reading: a banner above its notebook or
 * console, or a notification while that is out of view or it has none.
 */
export class PauseMessages {
  private readonly actions: Actions;
  private readonly banners = new Map<MainWidget, PauseBanner>();
  private readonly buttons = new Map<string, IAction[]>();
  private readonly notifier = new Notifier(Notification, ({ key }) => this.buttons.get(key) ?? []);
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
    } else {
      this.clockOffset = -Infinity;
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
    const holder = holderOf(pause, usage);
    return {
      headline,
      advice: pauseAdvice(pause, holder, words),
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
    const holder = holderOf(pause, usage);
    return [
      // There is room for three buttons. Open leads to the banner, which has the fourth.
      ...(pause.kernel_id !== null && pause.paths.length
        ? [this.actions.open(pause.kernel_id)]
        : this.freeingInside(holder, 20)),
      ...this.ending(holder, 20),
      pause.is_kernel ? { ...end, label: this.context.words.trans.__('End its kernel') } : end,
    ];
  }

  private freeingInside(holder: Consumer | null, longestName?: number): IAction[] {
    const name = holder ? holderName(holder, this.context.words, longestName) : '';
    return holder?.kernel_id ? this.actions.freeMemory(holder.kernel_id, name) : [];
  }

  private ending(holder: Consumer | null, longestName?: number): IAction[] {
    const { words } = this.context;
    if (!holder) {
      return [];
    }
    const name = holderName(holder, words, longestName);
    const action = holder.kernel_id
      ? this.actions.shutDown(holder.kernel_id)
      : this.actions.stop({ pid: holder.pid!, start_time: holder.start_time! }, name);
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
}
