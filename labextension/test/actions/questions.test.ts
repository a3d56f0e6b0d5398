import { expect, test } from 'vitest';

import { shutDownQuestion, stopSentences } from '../../src/actions/questions';
import { GIB, MIB } from '../../src/text/format';
import type { Processes } from '../../src/tokens';
import { kernel, words } from '../fixtures';

const CONSOLE = 'work/console-2-0f8fad5b-d9cb-469f-a165-70867728950e';

test('a shutdown lists all that share the kernel', () => {
  const paths = ['a.ipynb', 'b.ipynb', 'c.ipynb', CONSOLE];
  expect(shutDownQuestion(kernel({ paths }), words).items).toEqual([
    ...paths.slice(0, 3),
    'Console 2',
  ]);
});

test('what a shutdown frees leaves out detached children', () => {
  const held = { memory: 208 * MIB, detached_memory: 170 * MIB };
  const onGpu = { gpu_memory: GIB, detached_gpu_memory: GIB };
  const text = shutDownQuestion(kernel({ ...held, ...onGpu }), words).sentences.join(' ');
  expect(text).toMatch(/frees about 38 MiB.*hold 170 MiB more, and may keep running/);
  expect(text).not.toContain('also frees');
});

test('stopping one process counts its descendants, and not a later one with its PID', () => {
  const processes = [1, 2, 3, 4].map(pid => ({ pid, parent: pid - 1, start_time: 9, memory: MIB }));
  const breakdown = { consumers: [], processes, omitted: 0 } as unknown as Processes;
  expect(stopSentences({ pid: 2, start_time: 9 }, breakdown, words)?.join(' ')).toMatch(
    /^2 processes that it started.*up to 3 MiB/,
  );
  expect(stopSentences({ pid: 2, start_time: 8 }, breakdown, words)).toBeNull();
});
