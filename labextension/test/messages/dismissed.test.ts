import { describe, expect, test, vi } from 'vitest';

import { Dismissed } from '../../src/messages/dismissed';

describe('dismissals', () => {
  test('they outlast the page', () => {
    localStorage.setItem('stored', '[1798175000200]');
    new Dismissed('stored', vi.fn()).add(7);
    const reloaded = new Dismissed('stored', vi.fn());
    expect([1798175000200, 7, 8].map(id => reloaded.has(id))).toEqual([true, true, false]);
  });

  test('broken storage still remembers them for this page', () => {
    localStorage.setItem('broken', '{');
    vi.spyOn(Storage.prototype, 'setItem').mockImplementation(() => {
      throw new Error('full');
    });
    const seen = new Dismissed('broken', vi.fn());
    seen.add(7);
    expect(seen.has(7)).toBe(true);
  });
});

test('a state that has ended is news when it comes back', () => {
  const dismissed = new Dismissed('states', vi.fn());
  dismissed.add('memory critical');
  dismissed.forgetTextsBut(['memory critical']);
  expect(dismissed.has('memory critical')).toBe(true);
  dismissed.forgetTextsBut([]);
  expect(dismissed.has('memory critical')).toBe(false);
});
