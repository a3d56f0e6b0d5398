import { expect, test } from 'vitest';

import { GIB, MIB } from '../../src/text/format';
import { words } from '../fixtures';
import sizes from './sizes.json';

const { format } = words;

// Python's tests read the same table.
test.each([[null, '–'], ...sizes] as [number | null, string][])(
  '%s bytes are %s',
  (bytes, text) => {
    expect(format.bytes(bytes)).toBe(text);
  },
);

test('use keeps its decimals beside a limit, so that its width is steady', () => {
  expect(format.bytesOf(GIB, 2 * GIB)).toEqual({ used: '1.0', limit: '2 GiB' });
  expect(format.bytesOf(90 * MIB, 600 * MIB)).toEqual({ used: '90', limit: '600 MiB' });
});

test('in a sentence, small use keeps its own unit', () => {
  expect(format.bytesOfInWords(1.9 * GIB, 2 * GIB)).toBe('1.9 of 2 GiB');
  expect(format.bytesOfInWords(120 * MIB, 2 * GIB)).toBe('120 MiB of 2 GiB');
});

test('unknown is never zero', () => {
  const texts = [format.bytesOf(null, GIB).used, format.cores(null), format.percent(null)];
  expect(texts).toEqual(['–', '–', '–']);
});

test('a fractional CPU limit is not rounded away', () => {
  expect([format.cores(0.24, 0.25), format.coreLimit(0.25)]).toEqual(['0.24', '0.25']);
});
