import { expect, test } from 'vitest';

import { extendHistory } from '../../src/panel/extend-history';
import type { History } from '../../src/tokens';

const table = (columns: object) => columns as History;
const history = table({ time: [1, 2, 3], step: [0, 0, 0], used: [10, 20, 30] });

test('new rows are added once, old rows are dropped, and a new column starts unknown', () => {
  const rows = table({ time: [3, 4], step: [0, 0], used: [30, 40], disk: [7, 8] });
  expect(extendHistory(history, rows, { since: 2, rowSeconds: 1 })).toEqual({
    time: [2, 3, 4],
    step: [0, 0, 0],
    used: [20, 30, 40],
    disk: [null, null, 8],
  });
  expect(history.time).toEqual([1, 2, 3]);
});

test('on a long chart samples share a row, which keeps their peak but spans no gap', () => {
  const rows = table({
    time: [4, 5, 35, 65, 66],
    step: [0, 0, null, 0, 0],
    used: [99, null, null, 5, 4],
  });
  expect(extendHistory(history, rows, { since: 3, rowSeconds: 288 })).toEqual({
    time: [5, 35, 66],
    step: [2, null, 1],
    used: [99, null, 5],
  });
});
