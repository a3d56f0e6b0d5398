import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';

import { explainRemoteDeath } from '../../src/messages/incidents/remote-deaths';
import { type IReading, Readings } from '../../src/model/remote/readings';
import { parseReport } from '../../src/model/remote/report';
import { briefAge } from '../../src/model/remote/sentences';
import { GIB } from '../../src/text/format';
import type { MemoryUsage } from '../../src/tokens';
import { gpu, kernel, memory, usage, words } from '../fixtures';
import { messagesFor, wholeText } from '../messages/scene';

// These need a real browser to load.
vi.mock('@jupyterlab/apputils', () => ({}));
vi.mock('@jupyterlab/notebook', () => ({}));

const warningsOf = (reading: IReading) =>
  messagesFor(usage(), { remote: { all: () => [{ kernel: kernel({ remote: true }), reading }] } });

const sent = (fields: object = {}) => ({
  version: 1,
  clock: 50,
  running: true,
  ...usage(),
  ...fields,
});
const report = (fields: object = {}) => parseReport(sent(fields))!;

describe('a report', () => {
  it('keeps every figure of a sound one', () => {
    const gpus = [gpu({ uuid: null, label: '1.0', mig_index: 0 })];
    expect(report({ gpus })).toMatchObject({ memory: memory(), cpu: usage().cpu, gpus });
  });

  it.each([null, 'text', [], {}, sent({ version: 2 }), sent({ clock: '1' }), sent({ memory: 3 })])(
    'is refused if it is none that we know: %#',
    content => expect(parseReport(content)).toBeNull(),
  );

  it('loses what is absurd, and is bounded', () => {
    const odd = { used: -1, limit: 1e300, peak: '3', level: 'toString', biggest_consumer: {} };
    const gpus = Array<object>(999).fill({
      name: '\u202e'.repeat(999),
      utilization: 2,
      label: '<b>',
    });
    const parsed = report({ memory: { ...memory(), ...odd }, gpus, problems: 'many' });
    expect(parsed.memory).toEqual(memory({ used: null, limit: null, peak: null }));
    expect(parsed.gpus).toHaveLength(64);
    expect(parsed.gpus[3]).toMatchObject({ name: ' '.repeat(60), utilization: null, label: '3' });
    expect(parsed.problems).toEqual([]);
  });
});

describe('a reading', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  it('goes stale when a busy kernel falls silent, and then claims no rate', () => {
    const readings = new Readings(report({ memory: memory({ seconds_to_limit: 9 }) }));
    vi.advanceTimersByTime(11_000);
    expect(briefAge(readings.current(), words)).toBe('');
    vi.advanceTimersByTime(9000);
    expect(briefAge(readings.current(), words)).toBe('out of date, 20 s old');
    expect(readings.current()).toMatchObject({
      memory: { used: 1.6 * GIB, seconds_to_limit: null },
      cpu: { used: null },
    });
  });

  it('shows its age, and warns no more, once the extension is unloaded', () => {
    const last = report({ running: false, unloaded: true, memory: memory({ level: 'critical' }) });
    const reading = new Readings(last).current();
    expect(briefAge(reading, words)).toBe('out of date, 1 s old');
    expect(warningsOf(reading)).toEqual([]);
  });

  it('shows its true age if the gateway held it back', () => {
    const readings = new Readings(report());
    vi.advanceTimersByTime(3600_000);
    readings.add(report({ clock: 650, running: false }));
    expect(briefAge(readings.current(), words)).toBe('50 min ago');
    readings.expectFresh();
    expect(briefAge(readings.current(), words)).toBe('50 min ago');
    readings.add(report({ clock: 651 }));
    expect(readings.current().state).toBe('live');
  });

  it('warns of its own limits only', () => {
    const full = {
      memory: memory({ level: 'critical', oom_group: true }),
      gpus: [gpu({ level: 'warning' })],
    };
    const reading = new Readings(report(full)).current();
    expect(warningsOf(reading).map(wholeText)).toEqual([
      'Memory is almost full: 1.6 of 2 GiB. This is the remote kernel. If memory runs out, a kernel may lose its variables.',
      'The memory of GPU 0 is filling up: 3.0 of 15 GiB. This is the remote kernel.',
    ]);
  });
});

describe('a remote death', () => {
  const headline = (fields: Partial<MemoryUsage> | null) => {
    const last = fields && { ...report({ memory: memory(fields) }), seconds: 3 };
    const death = {
      id: 1,
      time: 1,
      how: 'told' as const,
      kernel_id: 'k1',
      paths: ['a.ipynb'],
      last,
    };
    const told = explainRemoteDeath({ type: 'remote_kernel_died', ...death }, words);
    return `${told.headline} ${String(told.sentences[0])}`;
  };

  it('is put down to memory only on evidence', () => {
    const reading = 'It was using 1.6 of 2 GiB when it last reported, 3 s earlier.';
    const probably = `The remote kernel probably ran out of memory. ${reading}`;
    expect(headline({ level: 'warning' })).toBe(probably);
    expect(headline({ seconds_to_limit: 1 })).toBe(probably);
    expect(headline({})).toBe(`The remote kernel died. ${reading}`);
    expect(headline(null)).toBe('The remote kernel died. It was not being measured.');
  });
});
