import { expect, test } from 'vitest';

import { cellFigures, describeRerun, describeRun, isNotable } from '../src/cells/figures';
import { GIB, MIB } from '../src/format';
import { words } from './fixtures';

/** Rows of [time, MiB, peak MiB, CPU seconds], for a cell that ran from `start` to `end`. */
function figures(rows: number[][], start: number, end: number, neighbours = {}) {
  const all = rows.map(([time = 0, memory = 0, peak = memory, cpuSeconds = 0]) => ({
    time,
    memory: memory * MIB,
    peak: peak * MIB,
    cpuSeconds,
    exact: true,
  }));
  return cellFigures(all, { start, end, previousEnd: 0, nextStart: Infinity, ...neighbours });
}

const long = figures(
  [
    [5, 100, 2000],
    [11, 400],
    [12, 300, 900],
    [14.05, 300, 300, 8],
    [15, 5000],
  ],
  10,
  14,
);

test('a cell is measured between the samples on either side of it', () => {
  expect(describeRun(long, words)).toBe('4.0 s · peak 900 MiB · memory +200 MiB · 2.0 cores');
});

test('with no sample there is only the time', () => {
  expect(
    describeRun(
      figures(
        [
          [5, 100],
          [60, 900],
        ],
        10,
        14,
      ),
      words,
    ),
  ).toBe('4.0 s');
});

test("a short cell among others is not given its neighbours' memory", () => {
  const squeezed = figures(
    [
      [9.9, 100],
      [10.2, 900],
    ],
    10,
    10.1,
    { previousEnd: 9.99, nextStart: 10.11 },
  );
  expect([squeezed.peak, squeezed.change, isNotable(squeezed)]).toEqual([null, null, false]);
});

test('a long cell among others uses the samples at its edges', () => {
  const rows = [
    [9, 50],
    [10.02, 100, 3000],
    [12, 500],
    [14.03, 200],
  ];
  const { peak, change } = figures(rows, 10, 14, { previousEnd: 9.99, nextStart: 14.01 });
  expect([peak, change]).toEqual([500 * MIB, 100 * MIB]);
});

test('freeing memory is notable too', () => {
  const freed = figures(
    [
      [9, 900],
      [10.1, 100],
    ],
    10,
    10.05,
  );
  expect([isNotable(freed), describeRun(freed, words)]).toEqual([
    true,
    '0.1 s · peak 900 MiB · memory −800 MiB',
  ]);
});

test('a rerun warns only if what it needed is no longer free', () => {
  expect(describeRerun(long, GIB, words)).toEqual({
    text: 'Last time: 4.0 s, peak 900 MiB.',
    warning: false,
  });
  expect(describeRerun(long, 700 * MIB, words).text).toContain(
    'needed 800 MiB more, and 700 MiB is free',
  );
});
