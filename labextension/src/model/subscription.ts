import { JSONExt } from '@lumino/coreutils';
import { Poll } from '@lumino/polling';

import type { ISubscriptionQuery, Update } from './api';

/** The server sends something about every 10 s, or as seldom as it was asked to. */
const LONGEST_SILENCE_MS = 14_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 300_000;
/** A websocket that breaks sooner than this is tried less and less often. */
const STEADY_AFTER_MS = 30_000;

export interface ISubscriber {
  onUpdate(update: Update): void;
  /** A websocket that was delivering has closed, or has been `silent` for too long. */
  onBreak(silent: boolean): void;
}

/** The page's one websocket. */
export class Subscription {
  /** Whether messages are arriving. A proxy may hold a websocket that it will never let through. */
  isLive = false;

  private socket: WebSocket | null = null;
  private query: ISubscriptionQuery | null = null;
  private watchdog: number | undefined;
  private readonly attempts = new Poll({
    name: 'jupyter-resource-monitor:subscribe',
    auto: false,
    factory: () => this.connect(),
    frequency: { interval: FIRST_RETRY_MS, backoff: true, max: LONGEST_RETRY_MS },
    standby: 'never',
  });

  constructor(
    private readonly subscribe: (query: ISubscriptionQuery) => WebSocket,
    private readonly subscriber: ISubscriber,
  ) {}

  /** Keeps a websocket with that query open, until `close`. */
  open(query: ISubscriptionQuery): void {
    if (!this.query || !JSONExt.deepEqual({ ...query }, { ...this.query })) {
      this.close();
      this.query = { ...query };
      void this.attempts.start();
    }
  }

  askForFreshReading(): void {
    this.socket?.send('');
  }

  close(): void {
    this.query = null;
    this.disconnect();
    void this.attempts.stop();
  }

  /** Settles when the websocket ends. It also fails if the page's security policy forbids one. */
  private async connect(): Promise<void> {
    const [query, openedAt] = [this.query!, performance.now()];
    const socket = (this.socket = this.subscribe(query));
    const isSilent = await new Promise<boolean>(resolve => {
      const expectMessage = () => {
        const patience = query.interval * 1000 + LONGEST_SILENCE_MS;
        window.clearTimeout(this.watchdog);
        this.watchdog = window.setTimeout(resolve, patience, true);
      };
      socket.onclose = () => resolve(false);
      socket.onmessage = ({ data }: MessageEvent<string>) => {
        this.isLive = true;
        expectMessage();
        this.subscriber.onUpdate(JSON.parse(data) as Update);
      };
      expectMessage();
    });
    const { isLive } = this;
    this.disconnect();
    if (isLive) {
      this.subscriber.onBreak(isSilent);
    }
    if (!isLive || performance.now() - openedAt < STEADY_AFTER_MS) {
      throw new Error('The websocket did not last.');
    }
  }

  private disconnect(): void {
    window.clearTimeout(this.watchdog);
    if (this.socket) {
      this.socket.onclose = this.socket.onmessage = null;
      this.socket.close();
    }
    [this.socket, this.isLive] = [null, false];
  }
}
