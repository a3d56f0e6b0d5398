import { describe, expect, test, vi } from 'vitest';

import { SeenEvents } from '../src/alerts/deaths/seen-events';
import { warningsOf } from '../src/alerts/messages';
import { Notifier } from '../src/alerts/notifier';
import { GIB, MIB } from '../src/text/format';
import type { Level, MemoryUsage } from '../src/tokens';
import { consumer, memory, usage, words } from './fixtures';

const LONG = [`${'a-very-long-name-'.repeat(9)}v2.ipynb`];

function memoryWarnings(fields: Partial<MemoryUsage>) {
  return warningsOf(usage({ memory: memory({ biggest_consumer: consumer(), ...fields }) }), words);
}

describe('warnings', () => {
  test('one comes with each rise in level, and goes with its cause', () => {
    const log: string[] = [];
    const notifier = new Notifier(
      {
        emit: (_, type) => (log.push(`+${type}`), `${type}`),
        update: () => true,
        dismiss: id => log.push(`-${id}`),
      },
      () => [],
    );
    const levels = 'ok warning warning critical critical warning warning critical ok warning';
    for (const level of levels.split(' ') as Level[]) {
      notifier.update(memoryWarnings({ level }));
    }
    expect(log.join(' ')).toBe('+warning -warning +error -error +error -error +warning');
  });

  test.each([
    [{}, 'Memory is filling up: 1.6 of 2 GiB. train.ipynb holds 900 MiB.'],
    [{ biggest_consumer: consumer({ kind: 'other' }) }, 'Other programs hold most of it.'],
    [{ used: 100 * MIB, available: 90 * MIB }, 'Other programs leave only 90 MiB of memory free.'],
    [
      { used: 11 * GIB, limit: 16 * GIB, available: 2 * GIB },
      'Memory is filling up: 11.0 of 16 GiB',
    ],
  ])('memory: %#', (fields, text) => {
    expect(memoryWarnings({ level: 'warning', ...fields })[0]?.message).toContain(text);
  });

  test('the longest still fits a notification, with its word on the whole server', () => {
    const biggest_consumer = consumer({ paths: LONG });
    const [warning] = memoryWarnings({ level: 'critical', oom_group: true, biggest_consumer });
    expect(warning?.message).toMatch(/^(?=.{0,140}$).*v2\.ipynb.*the whole server is killed/);
  });

  test.each([
    [16, 1, '16 busy threads are sharing 1 core. Fewer workers would be faster.'],
    [1, 0.5, 'Work is being slowed down by the limit of 0.5 cores.'],
  ])('%i threads on %f cores', (busy_threads, limit, text) => {
    const cpu = { ...usage().cpu, level: 'warning' as const, busy_threads, limit };
    expect(warningsOf(usage({ cpu }), words)[0]?.message).toBe(text);
  });
});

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
