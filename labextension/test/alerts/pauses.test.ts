import { describe, expect, test } from 'vitest';

import type { Incident } from '../../src/alerts/deaths/explain';
import { isOvertaken } from '../../src/alerts/deaths/overtaken';
import { bestToFree } from '../../src/alerts/pauses/room';
import {
  countdown,
  holderName,
  pauseAdvice,
  pauseAsOf,
  pauseHeadline,
  pauseInBrief,
} from '../../src/alerts/pauses/sentences';
import { describeRows } from '../../src/panel/rows';
import { hoverText } from '../../src/status/hover-text';
import { GIB, MIB } from '../../src/text/format';
import type { ConsumerRow, KernelUsage, Pause, Processes, ResourceEvent } from '../../src/tokens';
import { consumer, guard, kernel, memory, pause, usage, words } from '../fixtures';

const NOW = usage().time;
const child = pause({ is_kernel: false, program: 'grow.py', pid: 8 });
const job = pause({ ...child, kernel_id: null, paths: [], terminal: '1', interrupted: false });
const old = kernel({ id: 'k2', paths: ['old.ipynb'], idle_since: NOW - 3 * 3600 });

const reading = (paused: Pause, ...others: KernelUsage[]) =>
  usage({
    memory: memory({ used: 2 * GIB - 8 * MIB, available: 8 * MIB, seconds_to_limit: 1 }),
    kernels: [kernel({ paused: paused.kernel_id !== null, active: true }), ...others],
    guard: guard({ paused: [paused] }),
  });

function banner(paused: Pause, ...others: KernelUsage[]): string {
  const now = reading(paused, ...others);
  const advice = pauseAdvice(paused, bestToFree(paused, now, null), now, words);
  return [pauseHeadline(paused, words), advice, countdown(paused, NOW, words)].join(' ');
}

describe('the banner of a pause', () => {
  test.each<[string, string, RegExp?]>([
    [banner(pause(), old), 'old.ipynb holds 900 MiB and has been idle for 3 h.', /delet|complete/i],
    [banner(pause()), 'The kernel will be ended in 1:40.'],
    [banner(pause()), 'may stop once it resumes'],
    [banner(pause()), 'opening a notebook takes memory too, and can cut the countdown short'],
    [banner(pause({ interrupted: false })), 'its variables are lost', /interrupted/],
    [banner(child), 'grow.py will be ended in 1:40.', /are lost/],
    [banner(pause(), { ...old, active: true }), 'No idle kernel', /old\.ipynb/],
    [banner(pause(), { ...old, memory: 40 * MIB }), 'No idle kernel', /old\.ipynb/],
    [banner(pause(), { ...old, detached_memory: 880 * MIB }), 'No idle kernel', /old\.ipynb/],
  ])('%#', (text, said, unsaid = /^$/) => {
    expect(text).toContain(said);
    expect(text).not.toMatch(unsaid);
  });

  test('counts down from the start of the pause, and not past zero', () => {
    expect(countdown(pause(), NOW - 25, words)).toContain('2:00');
    expect(countdown(pause(), NOW + 500, words)).toContain('0:00');
  });
});

test("a terminal's job is offered with its children, but not if it is the one paused", () => {
  const breakdown = {
    consumers: [consumer({ kind: 'terminal', terminal: '1', pid: 20, kernel_id: null })],
    processes: [
      { pid: 20, parent: 1, program: 'bash', memory: MIB },
      { pid: 21, parent: 20, program: 'make', memory: MIB },
      { pid: 22, parent: 21, program: 'cc', memory: GIB },
    ],
  } as unknown as Processes;
  const best = (paused: Pause) =>
    holderName(bestToFree(paused, reading(paused, old), breakdown)!, words);
  expect([best(pause()), best(job)]).toEqual(['make', 'old.ipynb']);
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
