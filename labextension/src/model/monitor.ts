import type { IDisposable } from '@lumino/disposable';
import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import type { Connection, IResourceMonitor, ResourceEvent, Usage } from '../tokens';
import { type Api, type PanelPart, statusOf, type Update } from './api';
import { Subscription } from './subscription';

const LONGEST_BACKOFF_MS = 60_000;
const STALLED_AFTER_MS = 15_000;
const EVENTS_KEPT = 200;

/**
 * Gets the figures for the whole page. They come over a websocket, and it polls whenever they do
 * not. Only a poll can tell why a server refuses, so a websocket is opened after one that worked.
 * A hidden tab does neither, unless something is paused.
 */
export class Monitor implements IResourceMonitor, IDisposable {
  readonly changed = new Signal<this, void>(this);
  readonly eventAdded = new Signal<this, ResourceEvent>(this);
  events: readonly ResourceEvent[] = [];
  usage: Usage | null = null;
  connection: Connection = 'connecting';
  /** What came with `usage` for the panel. A poll brings none of it. */
  pushed: Pick<Update, PanelPart> = {};

  private readonly poll: Poll;
  private readonly subscription: Subscription;
  private readonly query = { interval: 1, processes: false, history: false, cluster: false };
  private heardOfPause = false;
  private newestSeenAt = 0;
  /** The server's clock minus the page's. The least delayed reading gives the highest. */
  private clockOffset = -Infinity;
  private readsBegun = 0;

  constructor(private readonly api: Pick<Api, 'usage' | 'events' | 'subscribe'>) {
    this.subscription = new Subscription(query => api.subscribe(query, this.lastEventId), {
      onUpdate: update => {
        this.readsBegun++;
        this.accept(update);
      },
      onBreak: silent => {
        this.update(this.usage, silent ? 'stale' : this.connection);
        this.refresh();
      },
    });
    this.poll = new Poll({
      name: 'jupyter-resource-monitor:usage',
      factory: () => this.read(),
      frequency: { interval: 1000, backoff: true, max: LONGEST_BACKOFF_MS },
      standby: () => !this.isWanted || this.subscription.isLive,
    });
    document.addEventListener('visibilitychange', this.refresh);
  }

  set refreshSeconds(seconds: number) {
    this.poll.frequency = { interval: seconds * 1000, backoff: true, max: LONGEST_BACKOFF_MS };
    this.query.interval = seconds;
    this.subscribe();
  }

  /** Says whether the panel is showing that part, and so whether the websocket should bring it. */
  include(part: PanelPart, wanted: boolean): void {
    this.query[part] = wanted;
    // The panel shows or hides its sections together, and one new websocket serves them all.
    queueMicrotask(() => this.subscribe());
  }

  /** Reads even in a hidden tab, and goes on doing so for as long as anything is paused. */
  notePause(): void {
    this.heardOfPause = true;
    this.refresh();
  }

  /** Reads now, even in the middle of backing off. */
  readonly refresh = (): void => {
    if (!this.isWanted) {
      this.subscription.close();
    } else if (this.subscription.isLive) {
      this.subscription.askForFreshReading();
    } else {
      void this.poll.refresh();
    }
  };

  /** The server's time, which runs on between readings. */
  get now(): number {
    return this.clockOffset + performance.now() / 1000;
  }

  /** Whether the figures are coming over the websocket. */
  get isSubscribed(): boolean {
    return this.subscription.isLive;
  }

  get isDisposed(): boolean {
    return this.poll.isDisposed;
  }

  dispose(): void {
    document.removeEventListener('visibilitychange', this.refresh);
    this.poll.dispose();
    this.subscription.close();
    Signal.clearData(this);
  }

  private get isWanted(): boolean {
    const isPaused = this.heardOfPause || Boolean(this.usage?.guard.paused.length);
    return !this.isDisposed && (!document.hidden || isPaused);
  }

  private get lastEventId(): number {
    return this.events.at(-1)?.id ?? 0;
  }

  private subscribe(): void {
    if (!this.isWanted) {
      this.subscription.close();
    } else if (this.connection === 'live') {
      this.subscription.open(this.query);
    }
  }

  private async read(): Promise<void> {
    // A poll can overlap a refresh or a message, and then only the later of the two counts.
    const number = ++this.readsBegun;
    let update: Update;
    try {
      const usage = await this.api.usage();
      update = { usage, events: await this.readEvents(usage.last_event_id) };
    } catch (error) {
      if (number === this.readsBegun) {
        this.subscription.close();
        this.update(this.usage, this.connectionAfter(statusOf(error)));
      }
      throw error;
    }
    if (number === this.readsBegun) {
      this.accept(update);
    }
  }

  private async readEvents(newest: number | null): Promise<ResourceEvent[]> {
    const known = this.lastEventId;
    if (newest === null || newest === known) {
      return [];
    }
    // A lower ID than before comes from a new server whose clock is behind the old one's.
    return this.api.events(newest < known ? 0 : known);
  }

  private accept({ usage, events, ...pushed }: Update): void {
    const added = events.filter(({ id }) => !this.events.some(known => known.id === id));
    if (added.length) {
      this.events = [...this.events, ...added].slice(-EVENTS_KEPT);
      added.forEach(event => this.eventAdded.emit(event));
    }
    if (usage.time !== this.usage?.time) {
      this.newestSeenAt = performance.now();
      const offset = usage.time - this.newestSeenAt / 1000;
      const wasSetBack = offset < this.clockOffset - STALLED_AFTER_MS / 1000;
      this.clockOffset = wasSetBack ? offset : Math.max(this.clockOffset, offset);
    }
    this.pushed = pushed;
    this.heardOfPause = false;
    this.update(usage, performance.now() - this.newestSeenAt > STALLED_AFTER_MS ? 'stale' : 'live');
    this.subscribe();
  }

  private connectionAfter(status: number | null): Connection {
    if (status === 401 || status === 403) {
      return 'forbidden';
    }
    // A proxy also answers 404 once the server behind it has gone.
    return status === 404 && !this.usage ? 'missing' : 'stale';
  }

  private update(usage: Usage | null, connection: Connection): void {
    if (usage !== this.usage || connection !== this.connection) {
      this.usage = usage;
      this.connection = connection;
      this.changed.emit();
    }
  }
}
