import '../../style/messages.css';

import type { Cell } from '@jupyterlab/cells';
import * as React from 'react';

import { Actions } from '../actions';
import { locate } from '../cells/find';
import { CellSlots } from '../cells/slots';
import type { IContext } from '../model/context';
import { onStreamedEvent } from '../model/event-stream';
import { redrawOnChange } from '../model/redraw';
import type { ResourceEvent } from '../tokens';
import { Dismissed } from './dismissed';
import type { IMessage, IScene } from './message';
import { presentMessages, type Source } from './present';
import { markTabTitle } from './tab-title';
import { Tray } from './tray';
import { Message } from './view';

const OUTAGE_MS = 4000;
const EVENTS_KEPT = 20;
const displays = new WeakMap<IContext, Display>();

export function showMessages(context: IContext, source: Source): void {
  const display = displays.get(context) ?? new Display(context);
  displays.set(context, display);
  display.sources.add(source);
  display.redraw();
}

/** Draws all messages afresh at each change: each at its cell, or else in the tray. */
class Display {
  readonly sources = new Set<Source>();
  readonly redraw: () => void;
  private readonly actions: Actions;
  private readonly dismissed: Dismissed;
  private readonly tray = new Tray();
  private readonly slots = new CellSlots('above outputs', () => this.redraw());
  /** The events that a server sends as it stops may come only over the event stream. */
  private heard: ResourceEvent[] = [];
  private awaySince: number | null = null;

  constructor(private readonly context: IContext) {
    const { app, monitor } = context;
    const server = app.serviceManager.serverSettings.baseUrl;
    this.actions = new Actions(context);
    this.redraw = redrawOnChange(context, () => this.draw());
    this.dismissed = new Dismissed(`jupyter-resource-monitor:dismissed:${server}`, this.redraw);
    onStreamedEvent(app, event => (this.heard = [...this.heard, event].slice(-EVENTS_KEPT)));
    // A hidden tab draws nothing, but its title is still seen.
    monitor.changed.connect(() => this.sources.has('pauses') && markTabTitle(context));
  }

  /** Returns whether anything shown depends on the time. */
  private draw(): boolean {
    const { context, actions, dismissed } = this;
    const { usage, connection } = context.monitor;
    if (!usage) {
      return false;
    }
    this.awaySince = connection === 'stale' ? (this.awaySince ?? performance.now()) : null;
    const isGone = performance.now() - (this.awaySince ?? Infinity) > OUTAGE_MS;
    const scene: IScene = { ...context, usage, actions };
    const messages = presentMessages(scene, this.sources, isGone ? this.heard : null);
    dismissed.forgetTextsBut(messages.map(({ dismissal }) => dismissal));

    const atCells = new Map<Cell, JSX.Element[]>();
    const inTray: JSX.Element[] = [];
    for (const message of messages.filter(({ dismissal }) => !dismissed.has(dismissal))) {
      const { place, onlyIn } = message;
      const found = place && locate(place, context);
      const cell = found?.panel.isVisible ? found.cell : undefined;
      if (cell) {
        atCells.set(cell, [...(atCells.get(cell) ?? []), this.view(message, 'cell', scene)]);
      }
      if (onlyIn === 'cell' || (onlyIn === 'notebook' && !found?.panel.isVisible)) {
        continue;
      }
      if (!cell || this.slots.isOffScreen(cell)) {
        inTray.push(this.view(message, cell ? 'pointer' : 'tray', scene));
      }
    }
    this.slots.show(atCells);
    this.tray.draw(inTray, { aboveDialogs: messages[0]?.key === 'server' });
    return usage.guard.paused.length > 0 || (this.awaySince !== null && !isGone);
  }

  private view(message: IMessage, form: 'cell' | 'tray' | 'pointer', scene: IScene): JSX.Element {
    const onDismiss = () => this.dismissed.add(message.dismissal!);
    return <Message key={message.key} {...{ message, form, scene, onDismiss }} />;
  }
}
