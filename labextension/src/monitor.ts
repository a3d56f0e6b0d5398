import type { IDisposable } from '@lumino/disposable';
import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { type Api, statusOf } from './api';
import type { Connection, IResourceMonitor, ResourceEvent, Usage } from './tokens';

const LONGEST_BACKOFF_MS = 60_000;
const STALLED_AFTER_MS = 15_000;
const EVENTS_KEPT = 200;

/** The page's one poller. It rests while the tab is hidden, and backs off while it fails. */
export class Monitor implements IResourceMonitor, IDisposable {
  readonly changed = new Signal<this, void>(this);
  readonly eventAdded = new Signal<this, ResourceEvent>(this);
  events: readonly ResourceEvent[] = [];
  usage: Usage | null = null;
  connection: Connection = 'connecting';

  private readonly poll: Poll;
  private newestSeenAt = 0;

  constructor(private readonly api: Pick<Api, 'usage' | 'events'>) {
    this.poll = new Poll({
      name: 'jupyter-resource-monitor:usage',
      factory: () => this.read(),
      frequency: { interval: 1000, backoff: true, max: LONGEST_BACKOFF_MS },
      // Each refusal is a warning in the server's log, so wait for the user to come back.
      standby: () => document.hidden || this.connection === 'forbidden',
    });
    document.addEventListener('visibilitychange', this.refresh);
  }

  set refreshSeconds(seconds: number) {
    this.poll.frequency = { interval: seconds * 1000, backoff: true, max: LONGEST_BACKOFF_MS };
  }

  /** Reads now, even after a refusal or in the middle of backing off. */
  readonly refresh = (): void => {
    if (!document.hidden) {
      if (this.connection === 'forbidden') {
        this.connection = this.usage ? 'stale' : 'connecting';
      }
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
    let usage: Usage;
    try {
      usage = await this.api.usage();
      await this.readEvents(usage.last_event_id);
    } catch (error) {
      this.update(this.usage, this.connectionAfter(statusOf(error)));
      throw error;
    }
    if (usage.time !== this.usage?.time) {
      this.newestSeenAt = performance.now();
    }
    this.update(usage, performance.now() - this.newestSeenAt > STALLED_AFTER_MS ? 'stale' : 'live');
  }

  private async readEvents(newest: number | null): Promise<void> {
    const known = this.events.at(-1)?.id ?? 0;
    if (newest === null || newest === known) {
      return;
    }
    // An ID that has fallen comes from a new server whose clock is behind the old one's.
    const added = await this.api.events(newest < known ? 0 : known);
    this.events = [...this.events, ...added].slice(-EVENTS_KEPT);
    added.forEach(event => this.eventAdded.emit(event));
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
