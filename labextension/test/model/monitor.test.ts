import { ServerConnection } from '@jupyterlab/services';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';

import { Monitor } from '../../src/model/monitor';
import { usage } from '../fixtures';
import { pass, setHidden } from '../page';

const read = vi.fn();
const events = vi.fn();
let monitor: Monitor;

/** As behind a proxy that never lets a websocket through, so these are tests of polling. */
const subscribe = () => ({ close: vi.fn() }) as unknown as WebSocket;
const answer = () => read.mockImplementation(() => Promise.resolve(usage({ time: Date.now() })));
const refuse = (status: number) =>
  read.mockRejectedValue(new ServerConnection.ResponseError(new Response('', { status })));

async function readsIn(seconds: number) {
  read.mockClear();
  await pass(seconds);
  return read.mock.calls.length;
}

beforeEach(() => {
  vi.useFakeTimers();
  setHidden(false);
  answer();
  events.mockReset();
  monitor = new Monitor({ usage: read, events, subscribe });
});

afterEach(() => monitor.dispose());

test('it polls as often as the setting says', async () => {
  await pass(0.5);
  expect([await readsIn(10), monitor.connection]).toEqual([10, 'live']);
  monitor.refreshSeconds = 5;
  await pass(1);
  expect(await readsIn(20)).toBe(4);
});

test('it rests while the tab is hidden, and reads as soon as it is shown', async () => {
  await pass(1.5);
  setHidden(true);
  expect(await readsIn(60)).toBe(0);
  setHidden(false);
  expect(await readsIn(0.1)).toBe(1);
});

test.each([503, 404])(
  'after %i it keeps the last reading, backs off and recovers',
  async status => {
    await pass(1.5);
    const last = monitor.usage;
    refuse(status);
    expect(await readsIn(600)).toBeLessThan(100);
    expect([monitor.usage, monitor.connection]).toEqual([last, 'stale']);
    answer();
    await pass(61);
    expect(monitor.connection).toBe('live');
  },
);

test('a server that answers but has stopped sampling is stale', async () => {
  read.mockResolvedValue(usage());
  await pass(20);
  expect(monitor.connection).toBe('stale');
});

test('404 from the start means that the server extension is missing', async () => {
  refuse(404);
  await pass(1);
  expect(monitor.connection).toBe('missing');
});

test('after a refusal it tries again, less and less often', async () => {
  refuse(403);
  expect(await readsIn(600)).toBeLessThan(100);
  expect(monitor.connection).toBe('forbidden');
  answer();
  await pass(61);
  expect(monitor.connection).toBe('live');
});

test('a refresh that overlaps a poll emits no event twice', async () => {
  const emitted: number[] = [];
  monitor.eventAdded.connect((_, event) => emitted.push(event.id));
  read.mockResolvedValue(usage({ last_event_id: 5 }));
  events.mockImplementation(() => new Promise(done => setTimeout(done, 500, [{ id: 5 }])));
  await pass(0.2);
  monitor.refresh();
  await pass(3);
  expect([emitted, monitor.events.length]).toEqual([[5], 1]);
});

test('events are asked for only when there are new ones, and each is emitted once', async () => {
  const emitted: number[] = [];
  monitor.eventAdded.connect((_, event) => emitted.push(event.id));
  await pass(3);
  for (const ids of [[5, 6], [9]]) {
    events.mockResolvedValue(ids.map(id => ({ id })));
    read.mockResolvedValue(usage({ last_event_id: ids.at(-1) }));
    await pass(3);
  }
  expect([events.mock.calls, emitted]).toEqual([
    [[0], [6]],
    [5, 6, 9],
  ]);
});
