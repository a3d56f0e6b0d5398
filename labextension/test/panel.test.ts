import { expect, test } from 'vitest';

import { GIB, MIB } from '../src/format';
import { axisTop, chartSpecs, ticks } from '../src/panel/charts/specs';
import { describeRows, keepOrder, programName, sortRows } from '../src/panel/rows';
import type { ConsumerRow, KernelUsage } from '../src/tokens';
import { consumer, kernel, usage, words } from './fixtures';

const row = (fields: Partial<ConsumerRow>) => ({
  ...consumer(),
  id: 'a',
  command: null,
  process_count: 1,
  ...fields,
});

test.each([
  ['/usr/bin/python3.11 -u /home/user1/hog.py --fast', 'hog.py'],
  ['python -m http.server', 'http.server'],
  ['python -c print(1)', 'python'],
  ['/bin/sleep 600', 'sleep'],
])('%s is called %s', (command, name) => {
  expect(programName(command)).toBe(name);
});

test.each<[Partial<KernelUsage>, string]>([
  [{ connections: 0, idle_since: 1_800_000_000 - 720 }, 'tab closed, idle 12 min'],
  [{ active: true, process_count: 5 }, 'busy, 4 workers'],
  [{ remote: true, memory: null, process_count: null }, 'remote'],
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
    return axisTop(chartSpecs(history, usage(), words)[0]!) / GIB;
  };
  expect([top(2 * GIB) > 2, top(512 * GIB) < 2]).toEqual([true, true]);
  expect(ticks(650 * MIB, MIB)).toEqual([0, 500 * MIB]);
});
