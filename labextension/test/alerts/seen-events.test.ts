import { describe, expect, test, vi } from 'vitest';

import { SeenEvents } from '../../src/alerts/deaths/seen-events';

describe('seen events', () => {
  test('they outlast the page', () => {
    localStorage.setItem('stored', '[1798175000200]');
    new SeenEvents('stored').add(7);
    const reloaded = new SeenEvents('stored');
    expect([1798175000200, 7, 8].map(id => reloaded.has(id))).toEqual([true, true, false]);
  });

  test('broken storage still remembers them for this page', () => {
    localStorage.setItem('broken', '{');
    vi.spyOn(Storage.prototype, 'setItem').mockImplementation(() => {
      throw new Error('full');
    });
    const seen = new SeenEvents('broken');
    seen.add(7);
    expect(seen.has(7)).toBe(true);
  });
});
