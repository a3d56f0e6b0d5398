import { ServerConnection } from '@jupyterlab/services';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import type { ISubscriptionQuery } from '../../src/model/api';
import { Monitor } from '../../src/model/monitor';
import type { Pause, Usage } from '../../src/tokens';
import { usage } from '../fixtures';
import { pass, setHidden } from '../page';

class Socket {
  onmessage: ((message: { data: string }) => void) | null = null;
  onclose: (() => void) | null = null;
  readonly send = vi.fn();
  isOpen = true;

  constructor(
    readonly query: ISubscriptionQuery,
    readonly after: number,
  ) {}

  close() {
    this.isOpen = false;
  }

  push(ids: number[] = [], fields: Partial<Usage> = {}) {
    const update = { usage: reading(fields), events: ids.map(id => ({ id })) };
    this.onmessage?.({ data: JSON.stringify(update) });
  }
}

const reading = (fields: Partial<Usage> = {}) => usage({ time: Date.now(), ...fields });
const paused = () => ({ guard: { ...usage().guard, paused: [{ pid: 7 } as Pause] } });
const read = vi.fn();
const events = vi.fn();
let sockets: Socket[];
let monitor: Monitor;
const socket = () => sockets.at(-1)!;

beforeEach(async () => {
  vi.useFakeTimers();
  setHidden(false);
  read.mockReset().mockImplementation(() => Promise.resolve(reading()));
  sockets = [];
  const subscribe = (query: ISubscriptionQuery, after: number) =>
    sockets[sockets.push(new Socket(query, after)) - 1] as unknown as WebSocket;
  monitor = new Monitor({ usage: read, events, subscribe });
  await pass(0.1);
  socket().push([5]);
  read.mockClear();
});

afterEach(() => monitor.dispose());

test('it makes no request while the websocket delivers, even for a refresh', async () => {
  for (let heartbeat = 0; heartbeat < 6; heartbeat++) {
    await pass(10);
    expect(monitor.connection).toBe('live');
    socket().push();
  }
  monitor.refresh();
  await pass(1);
  expect([read.mock.calls.length, sockets.length]).toEqual([0, 1]);
  expect(socket().send).toHaveBeenCalledOnce();
});

test('after a break it polls, catches up on each event once, and subscribes again', async () => {
  const emitted: number[] = [];
  monitor.eventAdded.connect((_, { id }) => emitted.push(id));
  read.mockImplementation(() => Promise.resolve(reading({ last_event_id: 6 })));
  events.mockResolvedValue([{ id: 6 }]);
  socket().onclose?.();
  await pass(4);
  expect([monitor.connection, sockets.length, socket().after]).toEqual(['live', 2, 6]);
  socket().push([6, 7]);
  expect(emitted).toEqual([6, 7]);
});

test('a websocket that falls silent makes the figures stale', async () => {
  read.mockReturnValue(new Promise(() => undefined));
  await pass(16);
  expect([monitor.connection, sockets[0]!.isOpen, read.mock.calls.length]).toEqual([
    'stale',
    false,
    1,
  ]);
});

test('a poll tells why the websocket closed, and no other is tried meanwhile', async () => {
  read.mockRejectedValue(new ServerConnection.ResponseError(new Response('', { status: 403 })));
  socket().onclose?.();
  await pass(600);
  expect([monitor.connection, sockets.length]).toEqual(['forbidden', 1]);
});

test('a websocket that keeps breaking after one message is tried less and less often', async () => {
  vi.spyOn(Math, 'random').mockReturnValue(0.7); // Lumino varies each wait.
  for (let second = 0; second < 600; second++) {
    socket().push();
    socket().onclose?.();
    await pass(1);
  }
  expect(sockets.length).toBeLessThan(12);
  expect(monitor.connection).toBe('live');
});

test('the interval and the open panel are passed on in one new websocket', async () => {
  monitor.refreshSeconds = 60;
  monitor.include('processes', true);
  monitor.include('history', true);
  await pass(0.1);
  expect(sockets.map(({ isOpen }) => isOpen)).toEqual([false, true]);
  expect(socket().query).toEqual({ interval: 60, processes: true, history: true, cluster: false });
  socket().push();
  await pass(70);
  expect([monitor.connection, socket().isOpen]).toEqual(['live', true]);
});

test('a hidden tab disconnects, and connects again only while something is paused', async () => {
  setHidden(true);
  await pass(60);
  expect([socket().isOpen, read.mock.calls.length]).toEqual([false, 0]);
  read.mockImplementation(() => Promise.resolve(reading(paused())));
  monitor.notePause();
  await pass(0.1);
  socket().push([], paused());
  expect([socket().isOpen, monitor.usage?.guard.paused.length]).toEqual([true, 1]);
  socket().push();
  await pass(60);
  expect([socket().isOpen, read.mock.calls.length]).toEqual([false, 1]);
});
