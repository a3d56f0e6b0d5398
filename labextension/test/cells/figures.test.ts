import { expect, test } from 'vitest';

import { cellFigures, describeRerun, describeRun, isNotable } from '../../src/cells/figures';
import { GIB, MIB } from '../../src/text/format';
import { words } from '../fixtures';

/** Rows of [time, MiB, peak MiB, CPU seconds, ceiling MiB], for a cell from `start` to `end`. */
function figures(rows: number[][], start: number, end: number, neighbours = {}) {
  const all = rows.map(([time = 0, memory = 0, peak = memory, cpu = 0, ceiling = peak], row) => ({
    from: rows[row - 1]?.[0] ?? -Infinity,
    time,
    memory: memory * MIB,
    peak: peak * MIB,
    ceiling: ceiling * MIB,
    cpuSeconds: cpu,
    coreWaitSeconds: 0,
    storageWaitSeconds: 0,
    single: true,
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

test.each([
  [106, 106, 'peak 106 MiB'],
  [36, 106, 'peak at least 36 MiB'],
  [36, Infinity, 'peak at least 36 MiB'],
])('a spike seen as %i MiB, of at most %d', (peak, ceiling, text) => {
  const rows = [
    [9, 36],
    [11.5, 36, peak, 0, ceiling],
    [12.41, 36],
  ];
  expect(describeRun(figures(rows, 10, 12.4), words)).toContain(text);
});

test.each([
  // What the first cell took in its last moments is not split between the two.
  [13.97, 259, 14.07, ['peak at least 259 MiB · 0', 'peak 300 MiB · 0']],
  [13.2, 100, 14.005, ['peak 290 MiB · memory about +200 MiB', 'peak 300 MiB · 0']],
  [13.2, 300, 14.09, ['peak 300 MiB · memory +200 MiB', 'peak 300 MiB · memory ±0 MiB']],
])('in Run All, with a sample at %f s of %i MiB and one at %f s', (early, held, late, texts) => {
  const rows = [
    [9, 100],
    [early, held],
    [late, 300],
    [18.1, 300],
  ];
  const first = figures(rows, 10, 14, { nextStart: 14.001 });
  const second = figures(rows, 14.001, 18, { previousEnd: 14 });
  expect([first, second].map(each => describeRun(each, words))).toEqual(
    texts.map((text): unknown => expect.stringContaining(text)),
  );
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
  expect(describeRerun(long, { available: GIB, taken: 0 }, words)).toEqual({
    text: 'Last time: 4.0 s, peak 900 MiB.',
    warning: false,
  });
  const rerun = (free: number, taken: number) =>
    describeRerun(long, { available: free * MIB, taken: taken * MIB }, words);
  expect(rerun(400, 300).text).toContain('need another 500 MiB, and only 400 MiB is free');
  expect(rerun(400, 500).warning).toBe(false);
});

test('a notable wait is given, and one that may have been for swap says so', () => {
  const slow = { ...long, peak: null, change: null, cores: 0.2 };
  const describe = (core: number, storage: number, swapped = false) =>
    describeRun({ ...slow, waited: { core, storage } }, words, swapped).split(' · ')[2];
  expect(describe(0.79, 0.1)).toBe('waited 80% of the time for a core');
  expect(describe(0, 0.5)).toBe('waited 50% of the time for the disk');
  expect(describe(0, 0.5, true)).toBe('waited 50% of the time for swap or the disk');
  expect(describe(0.2, 0.2)).toBeUndefined();
});

test('the waits come from inside the cell, and add up to no more than the whole', () => {
  // The kernel's threads wait all the time, from before the cell until after it.
  const rows = [9.1, 10.1, 11.1, 12.1, 13.1, 14.1, 15.1, 16.1].map(time => ({
    ...{ from: time - 1, time, memory: 0, peak: 0, ceiling: 0, cpuSeconds: 0, single: true },
    coreWaitSeconds: time * 0.675,
    storageWaitSeconds: time * 0.325,
  }));
  const run = cellFigures(rows, { start: 10, end: 15.2, previousEnd: 0, nextStart: Infinity });
  expect(run.waited?.core).toBeCloseTo(0.675);
  expect(run.waited?.storage).toBeCloseTo(0.325);
  expect(describeRun({ ...run, waited: { core: 0.675, storage: 0.325 } }, words)).toMatch(
    /70% of the time for a core · waited 30% of the time for the disk$/,
  );
});
