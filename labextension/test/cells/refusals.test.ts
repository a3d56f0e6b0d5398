import { expect, test, vi } from 'vitest';

import { describeRefusal, isAllocationError } from '../../src/cells/refusals';
import type { Connection, GuardState } from '../../src/tokens';
import { guard, usage, words } from '../fixtures';

vi.mock('@lumino/widgets', () => ({}));

test.each([
  ['MemoryError: ', true],
  ['_ArrayMemoryError: Unable to allocate 1.91 GiB for an array', true],
  ['ArrowMemoryError: malloc of size 2147483648 failed', true],
  ['OutOfMemoryException: Out of Memory Error: Allocation failure', true],
  ['OSError: [Errno 12] Cannot allocate memory', true],
  ['ERROR: Error: cannot allocate vector of size 7.5 Gb', true],
  ["RuntimeError: DefaultCPUAllocator: can't allocate memory", true],
  ['OutOfMemoryError: Out of memory allocating 8,000 bytes', false],
  ['MemoryError: std::bad_alloc: out_of_memory: CUDA error', false],
  ['OSError: [Errno 122] Disk quota exceeded', false],
  ["NameError: name 'MemoryErrors' is not defined", false],
])('%s', (error, expected) => {
  expect(isAllocationError(error)).toBe(expected);
});

test('the note gives what is free only where that is current and was the reason', () => {
  const note = (fields: Partial<GuardState>, connection: Connection = 'live') => {
    const state = guard({ refuse_allocations: true, ...fields });
    return describeRefusal({ usage: usage({ guard: state }), connection }, words);
  };
  expect(note({}).aside).toBe('410 MiB is free now.');
  expect([note({ protects: false }).aside, note({}, 'stale').aside]).toEqual(['', '']);
  expect(note({ enabled: false }).text).toContain('now allowed');
});
