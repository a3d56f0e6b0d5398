import { expect, test } from 'vitest';

import { holderAfter, holding, type Refusal, refusalOf } from '../../src/cells/refused';
import type { ICellRun } from '../../src/model/cell-runs';
import { MIB } from '../../src/text/format';
import type { KernelUsage } from '../../src/tokens';
import { kernel, memory, usage, words } from '../fixtures';

const refusal = (fields = {}) =>
  ({
    ...{ type: 'allocation_refused', kernel_id: 'k1', time: 20 },
    ...{ requested: 700 * MIB, available: 300 * MIB, ...fields },
  }) as Refusal;
const run = (start: number, end: number | null, completed = true) =>
  ({ kernelId: 'k1', start, end, completed }) as ICellRun;

test.each<[string, object, ICellRun[], boolean]>([
  ['just before its end', { time: 19.9 }, [], true],
  ['after the cells that it cancelled', { time: 20.1 }, [run(20.01, 20.02)], true],
  ['while the next cell runs', { time: 21 }, [run(20.5, null)], false],
  ['in the next cell that failed', { time: 21 }, [run(20.5, 21, false)], false],
  ['before its start', { time: 9 }, [], false],
  ['long after its end', { time: 30 }, [], false],
  ['in another kernel', { kernel_id: 'k2' }, [], false],
])('a failed cell, and a refusal %s', (_, fields, later, isIts) => {
  const failed = run(10, 20, false);
  expect(refusalOf(failed, [refusal(fields)], [failed, ...later]) !== undefined).toBe(isIts);
});

const old = kernel({
  id: 'k2',
  paths: ['old.ipynb'],
  memory: 540 * MIB,
  idle_since: usage().time - 3 * 3600,
});

test.each<[Partial<KernelUsage>, number, boolean]>([
  [{}, 300, true],
  [{}, 100, false],
  [{ memory: 350 * MIB }, 600, false],
  [{ detached_memory: 200 * MIB }, 300, false],
  [{ active: true }, 300, false],
  [{ remote: true }, 300, false],
  [{ id: 'k1' }, 300, false],
])('a notebook %o, with %i MiB free now', (fields, free, isOffered) => {
  const now = usage({
    kernels: [{ ...old, ...fields }],
    memory: memory({ available: free * MIB }),
  });
  expect(holderAfter(refusal(), now) !== undefined).toBe(isOffered);
});

test('the note says how much that notebook holds, and for how long it has been idle', () => {
  expect(holding(old, usage(), words)).toContain('holds 540 MiB and has been idle for 3 h.');
});
