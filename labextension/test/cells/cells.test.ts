import { expect, test } from 'vitest';

import { describeRerun, describeRun, describeRunning, isNotable } from '../../src/cells/sentences';
import { followLine, shapeOf } from '../../src/cells/source';
import { GIB, MIB } from '../../src/text/format';
import type { KernelUsage, Run, Running } from '../../src/tokens';
import { kernel, memory, run, running, usage, words } from '../fixtures';

const line = (fields = {}) => ({
  line: 2,
  seconds: 18,
  readings: 5,
  memory_change: null,
  ...fields,
});

test.each<[Partial<Run>, string]>([
  [{}, '20 s · peak 1 GiB · memory +310 MiB · 1.0 cores'],
  [
    { peak_is_exact: false, change_is_exact: false, cpu: null },
    '20 s · peak at least 1 GiB · memory about +310 MiB',
  ],
  [{ peak_memory: null, memory_change: null, cpu: null }, '20 s'],
  [
    { core_wait: 0.62, storage_wait: 0.48 },
    '60% of the time for a core · waited 40% of the time for the disk or swap',
  ],
  [{ lines: [line()] }, 'cores · line 2 took about 90% of the time'],
  [{ lines: [line({ readings: 2 })] }, '1.0 cores'],
  [
    { lines: [line({ seconds: 3, memory_change: 300 * MIB })] },
    'cores · line 2 added about 300 MiB or more',
  ],
])('a finished cell: %#', (fields, ending) => {
  expect(describeRun(run(fields), n => n, words).slice(-ending.length)).toBe(ending);
});

test('only a cell that was long or large, and that ended in its kernel, has figures', () => {
  const small = { end: run().start + 1, memory_change: 0, memory_needed: 0 };
  const runs = [small, { ...small, memory_change: -60 * MIB }, {}, { status: 'died' as const }];
  expect(runs.map(each => isNotable(run(each)))).toEqual([false, true, true, false]);
});

test.each<[Partial<Running>, Partial<KernelUsage>, string]>([
  [{}, {}, '1:42 · 1.0 cores · 900 MiB'],
  [
    { line: 2, line_since: usage().time - 91, call: 'pandas.apply' },
    {},
    '1:42 · line 2 for 1:31, in pandas.apply · 1.0 cores · 900 MiB',
  ],
  [
    { line: 2, inside: { ...running(), execution_count: 3, line: 5 } },
    {},
    '1:42 · line 2, now at line 5 of cell [3] · 1.0 cores · 900 MiB',
  ],
  [{ waiting_for: 'network' }, {}, '1:42 · waiting for the network · 900 MiB'],
  [{}, { paused: true }, '1:42 · paused · 900 MiB'],
])('a running cell: %#', (fields, state, text) => {
  const busy = { ...kernel({ cpu: 1, ...state }), running: running(fields) };
  const now = { usage: usage(), now: usage().time, line: busy.running.line };
  expect(describeRunning(busy, now, words)).toBe(text);
});

test('a cell that runs again is warned of only what it has yet to take', () => {
  const warns = (held: number, available: number) => {
    const busy = kernel({ memory: held * MIB, running: running({ last_time: run() }) });
    return describeRerun(busy, usage({ memory: memory({ available }) }), words)?.isWarning;
  };
  expect([warns(100, GIB), warns(100, 300 * MIB), warns(300, 300 * MIB)]).toEqual([
    false,
    true,
    false,
  ]);
});

test.each([
  ['a\nb\nc\nd', 2],
  ['new\n\na\nb\nc', 4],
  ['A\nb\nC', 2],
  ['a\nB\nc', null],
  ['a\nc', null],
  ['x\nb\nb\ny', null],
])('line 2 of a, b, c is followed into %j', (now, found) => {
  expect(followLine('a\nb\nc', now, 2)).toBe(found);
});

test("a cell's shape is the server's, also outside the Basic Multilingual Plane", () => {
  expect(shapeOf('\n😀 = 1\nb\n'.repeat(9))).toBe(2090739364);
});
