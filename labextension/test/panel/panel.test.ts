import { expect, test } from 'vitest';

import { axisTop, ticks } from '../../src/panel/charts/axis';
import { describeRows, isIdleWithNoTab, keepOrder, sortRows } from '../../src/panel/rows';
import { chartsOf } from '../../src/resources/list';
import { GIB, MIB } from '../../src/text/format';
import type { ConsumerRow, KernelUsage } from '../../src/tokens';
import { consumer, kernel, usage, words } from '../fixtures';

const row = (fields: Partial<ConsumerRow>) => ({
  ...consumer(),
  id: 'a',
  command: null,
  process_count: 1,
  ...fields,
});

test('a job and a terminal show the program that the server names', () => {
  const job = { command: 'python -W ignore My Project/fit model.py', program: 'fit model.py' };
  const consumers = [
    row({ ...job, kind: 'background' }),
    row({ ...job, kind: 'terminal', process_count: 2 }),
  ];
  const [background, terminal] = describeRows(consumers, usage(), words);
  expect([background?.name, terminal?.status]).toEqual(['fit model.py', 'fit model.py']);
});

test('a kernel has no tab only if that is known, and this page does not have it open', () => {
  expect([
    isIdleWithNoTab(kernel({ connections: 0 }), new Set()),
    isIdleWithNoTab(kernel({ connections: 0 }), new Set(['k1'])),
    isIdleWithNoTab(kernel({ connections: null }), new Set()),
  ]).toEqual([true, false, false]);
});

test.each<[Partial<KernelUsage>, string]>([
  [{ connections: 0, idle_since: 1_800_000_000 - 720 }, 'tab closed, idle 12 min'],
  [{ active: true, state: 'busy', process_count: 7, worker_count: 4 }, 'busy, 4 workers'],
  [{ process_count: 3, worker_count: 0 }, 'idle'],
  [{ active: true, process_count: 3, program_count: 1 }, 'busy in the background, 1 program'],
  [{ active: true, missing_paths: ['work/train.ipynb'] }, 'file moved or deleted, busy'],
  [
    { active: true, paths: ['a.ipynb', 'b.ipynb'], missing_paths: ['b.ipynb'] },
    'b.ipynb moved or deleted, busy',
  ],
  [{ remote: true, memory: null, process_count: null }, 'remote, see above'],
])('a kernel with %o is "%s"', (fields, status) => {
  expect(describeRows([row({})], usage({ kernels: [kernel(fields)] }), words)[0]?.status).toBe(
    status,
  );
});

test('Other stays last, and unknown sorts below zero', () => {
  const consumers = [
    row({ id: 'o', kind: 'other', memory: GIB }),
    row({ id: 'n', memory: null }),
    row({ id: 'z', memory: 0 }),
  ];
  const sorted = sortRows(describeRows(consumers, usage(), words), {
    key: 'memory',
    descending: true,
  });
  expect(sorted.map(each => each.consumer.id)).toEqual(['z', 'n', 'o']);
});

test('a steady order keeps the place of a row that has gone', () => {
  const items = (ids: string): { id: string; gone?: boolean }[] => [...ids].map(id => ({ id }));
  expect(keepOrder(items('abc'), items('dca'), item => item.id)).toEqual([
    { id: 'a' },
    { id: 'b', gone: true },
    { id: 'c' },
    { id: 'd' },
  ]);
});

test('the axis reaches the limit, unless that would flatten the line', () => {
  const top = (limit: number) => {
    const history = {
      time: [1],
      step: [0],
      memory_used: [GIB],
      memory_peak: [GIB],
      cpu_used: [0],
      memory_limit: [limit],
    };
    return axisTop(chartsOf(usage(), words, history)[0]!) / GIB;
  };
  expect([top(2 * GIB) > 2, top(512 * GIB) < 2]).toEqual([true, true]);
  expect(ticks(650 * MIB, MIB)).toEqual([0, 500 * MIB]);
});
