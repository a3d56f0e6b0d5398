import { expect, test, vi } from 'vitest';

import { Settings } from '../../src/model/settings';
import { linesOf } from '../../src/resources/list';
import { statusItems } from '../../src/status/items';
import { GIB, MIB } from '../../src/text/format';
import type { Usage } from '../../src/tokens';
import { consumer, disk, memory, usage, words } from '../fixtures';
import { messagesFor, wholeText } from '../messages/scene';

// These need a real browser to load.
vi.mock('@jupyterlab/apputils', () => ({}));
vi.mock('@jupyterlab/notebook', () => ({}));

function slowed(fields: Partial<Usage['slowdown']>, rest: Partial<Usage> = {}): Usage {
  const usual = { waiting: 0.8, level: 'warning' as const, consumer: consumer() };
  return usage({ slowdown: { ...usage().slowdown, ...usual, ...fields }, ...rest });
}
const messages = (figures: Usage) => messagesFor(figures).map(wholeText);
const line = (figures: Usage, key: string) => linesOf(figures, words).find(l => l.key === key);
const notes = (figures: Usage, key: string) => line(figures, key)?.notes?.join(' ');
const status = (figures: Usage) =>
  statusItems(figures, new Settings().current, words)
    .flatMap(item => [item.label, ...item.figures.map(({ text }) => text), item.note])
    .filter(Boolean)
    .join(' ');

test('a busy machine brings no message, since the user can do nothing about it', () => {
  const figures = slowed({ cause: 'machine_busy' });
  expect(messages(figures)).toEqual([]);
  expect(notes(figures, 'slowdown')).toMatch(/about a fifth of the CPU.*Other programs/);
  expect(status(figures)).toContain('Waiting for CPU 80%');
  expect(status(usage())).not.toContain('Waiting');
});

test('our own crowd is not put down to others', () => {
  const [message] = messages(slowed({ cause: 'machine_busy', own_threads: 8 }));
  expect(message).toContain('8 of your own workers or threads want a core');
});

test('throttling is one alert in the status bar, and waiting for the disk is none', () => {
  const cpu = { ...usage().cpu, level: 'warning' as const, throttled: 0.9 };
  const throttled = slowed({ cause: 'throttled' }, { cpu });
  const items = statusItems(throttled, new Settings().current, words);
  expect(items.filter(({ level }) => level !== 'ok').map(({ key }) => key)).toEqual(['slowdown']);
  expect(messages(throttled)).toEqual([]);
  const reading = slowed({ cause: 'disk', level: 'ok' });
  expect(messages(reading)).toEqual([]);
  expect(status(reading)).toContain('Waiting for disk 80%');
});

test('memory is called full only while it is', () => {
  const swapped = (level: 'ok' | 'critical') =>
    slowed({ cause: 'swapping' }, { memory: memory({ swap: 547 * MIB, level }) });
  expect(messagesFor(swapped('critical')).map(({ key }) => key)).toEqual(['memory']);
  expect(notes(swapped('critical'), 'slowdown')).toContain('Memory is full, so 547 MiB has been');
  expect(messages(swapped('ok')).join()).not.toContain('full');
  expect(status(swapped('ok'))).toContain('+ 547 MiB swap');
});

test('with swap to spare, the limit slows before it kills', () => {
  const text = notes(usage({ memory: memory({ swap_available: GIB }) }), 'memory');
  expect(text).toContain('may be stopped after about 1 GiB more');
  expect(text).not.toContain('Going over stops');
});

test("others fill the CPU's gauge only where they take from our limit", () => {
  const taken = (others: number) =>
    line(usage({ cpu: { ...usage().cpu, limit: 2, others } }), 'cpu')?.takenByOthers;
  expect([taken(5), taken(7.5)]).toEqual([0, 0.75]);
});

test('a guarantee with no limit', () => {
  const figures = usage({ memory: memory({ source: 'host', limit: 64 * GIB, guarantee: GIB }) });
  expect(status(figures)).toContain('only 1 GiB guaranteed');
  expect(notes(figures, 'memory')).toContain('your server may be stopped');
});

test('a limit on one process shows as soon as it is the nearer one, and names that process', () => {
  const limit = {
    resource: 'address_space' as const,
    used: 0.7 * GIB,
    limit: 1.5 * GIB,
    level: 'ok' as const,
    consumer: consumer(),
    pid: 8,
    program: 'fit.py',
  };
  const roomy = memory({ available: 20 * GIB });
  expect(status(usage({ process_limits: [limit], memory: roomy }))).toContain('Reserved memory');
  expect(line(usage({ process_limits: [limit], memory: roomy }), limit.resource)?.matters).toBe(
    true,
  );
  expect(line(usage({ process_limits: [limit] }), limit.resource)?.matters).toBe(false);
  expect(
    messages(usage({ process_limits: [{ ...limit, used: 1.4 * GIB, level: 'critical' }] })),
  ).toEqual([
    'fit.py (from train.ipynb) has reserved 1.4 of 1.5 GiB. At the limit it gets a memory error.',
  ]);
});

test('a full disk names its trash, if emptying that would help', () => {
  const full = (size: number) => {
    const trash = { path: '/home/user1/.local/share/Trash', size };
    return messages(usage({ disks: [disk({ available: 512 * MIB, level: 'critical', trash })] }));
  };
  expect(full(3 * GIB)[0]).toContain(
    'Deleted files still take 3 GiB, so remove /home/user1/.local/share/Trash in a terminal.',
  );
  expect(full(MIB)[0]).not.toContain('Deleted');
});

test("the admin's advice about limits is not given for an idle shutdown", () => {
  const culling = { time: 0, timeout: 60, level: 'warning', consumer: consumer() } as const;
  const messages = messagesFor(slowed({ cause: 'thrashing' }, { culling }));
  expect(messages.map(({ isAboutLimits }) => isAboutLimits)).toEqual([true, false]);
});

test('an early critical level does not call memory almost full', () => {
  const early = memory({ used: GIB, available: GIB, level: 'critical' });
  expect(messages(usage({ memory: early }))).toEqual(['Memory is filling up: 1.0 of 2 GiB.']);
});

test('use above a limit that nothing enforces is not called almost full', () => {
  const over = memory({ used: 2.5 * GIB, available: 0, level: 'critical', kills: false });
  expect(messages(usage({ memory: over }))[0]).toMatch(/^Memory is over its limit: 2.5 of 2 GiB/);
});

test("the memory's note does not name the machine as the limit when a ulimit comes first", () => {
  const nearer = { resource: 'address_space', used: GIB, limit: 2 * GIB, level: 'ok' };
  const figures = usage({
    memory: memory({ source: 'host', available: 20 * GIB }),
    process_limits: [nearer] as Usage['process_limits'],
  });
  expect(notes(figures, 'memory')).toMatch(/^Each kernel or program can reserve only 2 GiB/);
  expect(notes(figures, 'memory')).not.toContain('The limit is');
});
