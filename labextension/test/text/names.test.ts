import { expect, test } from 'vitest';

import { Words } from '../../src/text/words';
import { words } from '../fixtures';

const CONSOLE = 'work/console-2-0f8fad5b-d9cb-469f-a165-70867728950e';

test.each([
  [['week1/a.ipynb'], 'week1/a.ipynb'],
  [['x/old/b.ipynb'], 'x/old/b.ipynb'],
  [['deep/down/week3/a.ipynb'], 'week3/a.ipynb'],
  [['work/data.ipynb'], 'data.ipynb'],
  [['p/c.ipynb', 'q/c.ipynb'], 'p/c.ipynb and q/c.ipynb'],
  [['c.ipynb', 'd.ipynb', 'e.ipynb'], 'c.ipynb and 2 others'],
  [[CONSOLE, 'c.ipynb'], 'c.ipynb'],
])('the kernel of %j is called %s', (paths, name) => {
  const inUse = ['week1/a.ipynb', 'week2/a.ipynb', 'y/old/b.ipynb'];
  expect(new Words(words.trans, false, () => inUse).kernel({ paths, name: '' })).toBe(name);
});
