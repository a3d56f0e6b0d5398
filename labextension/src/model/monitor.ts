import type { IDisposable } from '@lumino/disposable';
import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import type { Connection, IResourceMonitor, ResourceEvent, Usage } from '../tokens';
import { type Api, statusOf } from './api';

const LONGEST_BACKOFF_MS = 60_000;
const STALLED_AFTER_MS = 15_000;
const EVENTS_KEPT = 200;

/** Polls the server for the whole page. It pauses in a hidden tab, and backs off after failures. */
export class Monitor implements IResourceMonitor, IDisposable {
  readonly changed = new Signal<this, void>(this);
  readonly eventAdded = new Signal<this, ResourceEvent>(this);
  events: readonly ResourceEvent[] = [];
  usage: Usage | null = null;
  connection: Connection = 'connecting';

  private readonly poll: Poll;
  private newestSeenAt = 0;
  private readsBegun = 0;

  constructor(private readonly api: Pick<Api, 'usage' | 'events'>) {
    this.poll = new Poll({
      name: 'jupyter-resource-monitor:usage',
      factory: () => this.read(),
      frequency: { interval: 1000, backoff: true, max: LONGEST_BACKOFF_MS },
      standby: () => document.hidden,
    });
    document.addEventListener('visibilitychange', this.refresh);
  }

  set refreshSeconds(seconds: number) {
    this.poll.frequency = { interval: seconds * 1000, backoff: true, max: LONGEST_BACKOFF_MS };
  }

  /** Reads now, even in the middle of backing off. */
  readonly refresh = (): void => {
    if (!document.hidden) {
      void this.poll.refresh();
    }
  };

  get isDisposed(): boolean {
    return this.poll.isDisposed;
  }

  dispose(): void {
    document.removeEventListener('visibilitychange', this.refresh);
    this.poll.dispose();
    Signal.clearData(this);
  }

  private async read(): Promise<void> {
    // A refresh can overlap a poll, and then only the later of the two counts.
    const number = ++this.readsBegun;
    let usage: Usage;
    let events: ResourceEvent[];
    try {
      usage = await this.api.usage();
      events = await this.readEvents(usage.last_event_id);
    } catch (error) {
      if (number === this.readsBegun) {
        this.update(this.usage, this.connectionAfter(statusOf(error)));
      }
      throw error;
    }
    if (number !== this.readsBegun) {
      return;
    }
    const added = events.filter(({ id }) => !this.events.some(known => known.id === id));
    if (added.length) {
      this.events = [...this.events, ...added].slice(-EVENTS_KEPT);
      added.forEach(event => this.eventAdded.emit(event));
    }
    if (usage.time !== this.usage?.time) {
      this.newestSeenAt = performance.now();
    }
    this.update(usage, performance.now() - this.newestSeenAt > STALLED_AFTER_MS ? 'stale' : 'live');
  }

  private async readEvents(newest: number | null): Promise<ResourceEvent[]> {
    const known = this.events.at(-1)?.id ?? 0;
    if (newest === null || newest === known) {
      return [];
    }
    // A lower ID than before comes from a new server whose clock is behind the old one's.
    return this.api.events(newest < known ? 0 : known);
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
