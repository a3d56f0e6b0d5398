import type { Api, ISubscriptionQuery, Update } from './api';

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
  private query = '';
  private watchdog: number | undefined;
  private retryMs = FIRST_RETRY_MS;
  private retryAt = 0;

  constructor(
    private readonly api: Pick<Api, 'subscribe'>,
    private readonly subscriber: ISubscriber,
  ) {}

  /** Does nothing if that query is open already, or if the last attempt failed too recently. */
  open(query: ISubscriptionQuery, afterEvent: number): void {
    const openedAt = performance.now();
    if (JSON.stringify(query) === this.query || openedAt < this.retryAt) {
      return;
    }
    this.close();
    const giveUp = (silent: boolean) => {
      const { isLive } = this;
      const wasSteady = isLive && performance.now() - openedAt > STEADY_AFTER_MS;
      this.retryMs = wasSteady ? FIRST_RETRY_MS : Math.min(this.retryMs * 2, LONGEST_RETRY_MS);
      this.retryAt = performance.now() + this.retryMs;
      this.close();
      if (isLive) {
        this.subscriber.onBreak(silent);
      }
    };
    const expectMessage = () => {
      window.clearTimeout(this.watchdog);
      this.watchdog = window.setTimeout(giveUp, query.interval * 1000 + LONGEST_SILENCE_MS, true);
    };
    try {
      this.socket = this.api.subscribe(query, afterEvent);
    } catch {
      return giveUp(false); // A browser throws if the page's security policy forbids it.
    }
    this.query = JSON.stringify(query);
    this.socket.onclose = () => giveUp(false);
    this.socket.onmessage = ({ data }: MessageEvent<string>) => {
      this.isLive = true;
      expectMessage();
      this.subscriber.onUpdate(JSON.parse(data) as Update);
    };
    expectMessage();
  }

  askForFreshReading(): void {
    this.socket?.send('');
  }

  close(): void {
    window.clearTimeout(this.watchdog);
    if (this.socket) {
      this.socket.onclose = this.socket.onmessage = null;
      this.socket.close();
    }
    [this.socket, this.query, this.isLive] = [null, '', false];
  }
}
