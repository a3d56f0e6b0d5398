import { describe, expect, test } from 'vitest';

import type { Incident } from '../../src/alerts/deaths/explain';
import { isOvertaken } from '../../src/alerts/deaths/overtaken';
import {
  countdown,
  holderOf,
  pauseAdvice,
  pauseAsOf,
  pauseHeadline,
  pauseInBrief,
} from '../../src/alerts/pauses/sentences';
import { describeRows } from '../../src/panel/rows';
import { hoverText } from '../../src/status/hover-text';
import { GIB, MIB } from '../../src/text/format';
import type { ConsumerRow, KernelUsage, Pause, ResourceEvent } from '../../src/tokens';
import { consumer, guard, kernel, memory, pause, usage, words } from '../fixtures';

const NOW = usage().time;
const child = pause({ is_kernel: false, program: 'grow.py', pid: 8 });
const job = pause({ ...child, kernel_id: null, paths: [], terminal: '1', interrupted: false });
const old = kernel({ id: 'k2', paths: ['old.ipynb'], memory: 540 * MIB });
const make = consumer({ kind: 'terminal', kernel_id: null, terminal: '2', program: 'make' });

const reading = (paused: Pause, ...others: KernelUsage[]) =>
  usage({
    memory: memory({ used: 2 * GIB - 8 * MIB, available: 8 * MIB, seconds_to_limit: 1 }),
    kernels: [kernel({ paused: paused.kernel_id !== null, active: true }), ...others],
    guard: guard({ paused: [paused] }),
  });

function banner(paused: Pause, ...others: KernelUsage[]): string {
  const now = reading(paused, ...others);
  const advice = pauseAdvice(paused, holderOf(paused, now), words);
  return [pauseHeadline(paused, words), advice, countdown(paused, NOW, words)].join(' ');
}

describe('the banner of a pause', () => {
  test.each<[string, string, RegExp?]>([
    [
      banner(pause(), old),
      'not finish, but you keep your variables if freeing the 540 MiB that old.ipynb',
      /go on|resum/,
    ],
    [banner(pause({ interrupted: false }), old), 'The work will go on if', /not finish/],
    [banner(pause()), 'if freeing memory elsewhere', /old\.ipynb/],
    [banner(pause({ room: make })), 'the 900 MiB that make holds'],
    [banner(pause()), 'The kernel will be ended in 1:40, and lose its variables.'],
    [banner(child), 'grow.py will be ended in 1:40.', /lose/],
  ])('%#', (text, said, unsaid = /^$/) => {
    expect(text).toContain(said);
    expect(text).not.toMatch(unsaid);
  });

  test('counts down from the start of the pause, and not past zero', () => {
    expect(countdown(pause(), NOW - 25, words)).toContain('2:00');
    expect(countdown(pause(), NOW + 500, words)).toContain('0:00');
  });
});

test('a notification says where a job runs, and fits whatever the names are', () => {
  expect(pauseInBrief(job, NOW, words)).toMatch(/^grow.py \(in Terminal 1\) was paused.*2 min\.$/);
  const long = { ...child, program: 'x'.repeat(99), paths: ['y'.repeat(99)] };
  expect(pauseInBrief(long, NOW, words).length).toBeLessThanOrEqual(140);
  expect(pauseAsOf(long, usage(), words)).toMatch(/^As of .{1,134}$/);
});

test('the hover text and the rows say what is paused, and forecast nothing', () => {
  const text = hoverText({ usage: reading(pause()), connection: 'live' }, words);
  expect(text).toContain('train.ipynb: 900 MiB, paused');
  expect(text).not.toContain('full in');
  const rows = [consumer(), consumer({ kind: 'terminal', terminal: '1', kernel_id: null })];
  const statuses = (paused: Pause) =>
    describeRows(rows as ConsumerRow[], reading(paused), words).map(row => row.status);
  expect(statuses(pause())[0]).toBe('paused');
  expect(statuses(job)).toEqual(['busy', 'grow.py, paused']);
});

describe('the message of an interrupt', () => {
  const event = (type: string, fields = {}) =>
    ({ type, kernel_id: 'k1', time: NOW, last_memory_time: NOW, ...fields }) as ResourceEvent;
  const interrupt = event('kernel_interrupted') as Incident;
  const paused = event('kernel_paused');
  const resumed = (reason: string, after: number) =>
    event('kernel_resumed', { reason, time: NOW + after });

  test.each<[string, ResourceEvent[], boolean]>([
    [
      'stays where no pause followed',
      [event('kernel_paused', { last_memory_time: NOW - 9 })],
      false,
    ],
    ['goes while the death that ended its pause is awaited', [paused], true],
    ['comes back once memory was freed', [paused, resumed('room', 30)], false],
    ['comes back if a pool ended the pause', [paused, resumed('interrupted', 0.1)], false],
    ['goes if its user ended the pause', [paused, resumed('interrupted', 30)], true],
  ])('%s', (_, events, expected) => {
    expect(isOvertaken(interrupt, { usage: usage({ time: NOW + 60 }), events })).toBe(expected);
  });

  test('waits a moment while the cell is still running, since a pause may follow', () => {
    const after = (seconds: number, state: string) =>
      isOvertaken(interrupt, {
        usage: usage({ time: NOW + seconds, kernels: [kernel({ state })] }),
        events: [],
      });
    expect([after(0.2, 'busy'), after(0.2, 'idle'), after(2, 'busy')]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('goes during a pause', () => {
    expect(isOvertaken(interrupt, { usage: reading(pause()), events: [] })).toBe(true);
  });
});
