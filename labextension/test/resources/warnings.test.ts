import { describe, expect, test, vi } from 'vitest';

import { Actions } from '../../src/actions';
import { buttonsFor } from '../../src/alerts/buttons';
import { presentWarnings, warningsOf } from '../../src/alerts/messages';
import { GIB, MIB } from '../../src/text/format';
import type { MemoryUsage, Usage } from '../../src/tokens';
import { context } from '../context';
import { consumer, disk, gpu, kernel, memory, usage, words } from '../fixtures';

vi.mock('@jupyterlab/apputils', () => ({}));

const { time, pids } = usage();
const busy = consumer({ kernel_id: 'busy', paths: ['busy.ipynb'], gpu_memory: 12 * GIB });
const idle = consumer({ gpu_memory: GIB });
const fullGpu = gpu({ level: 'critical', memory_used: 14 * GIB, memory_own: 13 * GIB });
const crowded = { ...pids, used: 190, limit: 200, level: 'critical' as const };

function shown(fields: Partial<Usage>, language = 'python') {
  const now = usage({ kernels: [kernel(), kernel({ id: 'busy', active: true })], ...fields });
  const actions = new Actions(context(now, language));
  return warningsOf(now, words).map(warning => [
    warning.message,
    ...buttonsFor(warning, actions, words).map(({ label }) => label),
  ]);
}

test.each<[string, Partial<Usage>, string, string[]]>([
  [
    'the growing notebook as well as the biggest',
    { memory: memory({ level: 'warning', biggest_consumer: idle, fastest_growing: busy }) },
    'train.ipynb holds 900 MiB. busy.ipynb is growing.',
    ['Interrupt busy.ipynb', 'Free memory in train.ipynb'],
  ],
  [
    'one notebook that is both',
    { memory: memory({ level: 'warning', biggest_consumer: busy, fastest_growing: busy }) },
    'busy.ipynb holds 900 MiB.',
    ['Open', 'Interrupt'],
  ],
  [
    'a kernel that two notebooks share',
    {
      memory: memory({
        level: 'warning',
        biggest_consumer: consumer({ paths: ['a.ipynb', 'b.ipynb'] }),
      }),
    },
    'The kernel of a.ipynb and b.ipynb holds 900 MiB.',
    ['Free memory', 'Shut down'],
  ],
  [
    'a GPU that is almost full',
    { gpus: [fullGpu] },
    'The memory of GPU 0 is almost full: 14.0 of 15 GiB.',
    [],
  ],
  [
    'the big holder of a GPU as well as the idle one',
    { gpus: [{ ...fullGpu, best_to_free: idle, biggest_consumer: busy }] },
    'busy.ipynb holds 12 GiB. train.ipynb is idle and holds 1 GiB.',
    ['Free memory in train.ipynb', 'Open busy.ipynb'],
  ],
  [
    'several full GPUs at once',
    { gpus: [{ ...fullGpu, level: 'warning' }, gpu({ index: 1 }), { ...fullGpu, label: '2' }] },
    '2 GPUs are filling up. GPU 2 is at 14.0 of 15 GiB.',
    [],
  ],
  [
    'a GPU that TensorFlow has taken while another notebook needs it',
    { gpus: [{ ...fullGpu, preallocated: true, biggest_consumer: busy }] },
    'busy.ipynb holds 12 GiB.',
    [],
  ],
  ['a GPU with unknown holders', { gpus: [{ ...fullGpu, memory_own: null }] }, 'almost full', []],
  [
    "macOS's pressure",
    { memory: memory({ level: 'warning', pressure: 'warning' }) },
    'macOS is short of memory. Jupyter uses 1.6 of 2 GiB.',
    [],
  ],
  [
    'zombies, which an interrupt would not clear',
    { pids: { ...crowded, biggest_consumer: { ...busy, zombies: 150, threads: 16 } } },
    'busy.ipynb left 150 ended processes',
    ['Open', 'Shut down'],
  ],
  [
    "the server's zombies",
    { pids: { ...crowded, biggest_consumer: consumer({ kind: 'server', zombies: 150 }) } },
    'Jupyter server left 150 ended processes',
    [],
  ],
  [
    "other programs' threads",
    { pids: { ...crowded, biggest_consumer: consumer({ kind: 'other' }) } },
    'Other programs are using the most.',
    [],
  ],
  [
    'the age of a quota',
    { disks: [disk({ level: 'warning', source: 'quota', available: MIB, time: time - 40 })] },
    'has only 1 MiB free. This was measured 40 s ago.',
    [],
  ],
  [
    'a disk that cannot be read',
    { disks: [disk({ level: 'critical', used: null, available: null })] },
    '/home/user1 cannot be measured now.',
    [],
  ],
  ['a GPU that cannot be read', { gpus: [{ ...fullGpu, memory_used: null }] }, 'GPU 0 cannot', []],
  ['unknown memory', { memory: memory({ level: 'warning', used: null }) }, 'Memory cannot', []],
  ['unknown threads', { pids: { ...crowded, limit: null } }, 'threads cannot be measured', []],
])('a warning tells of %s', (_, fields, text, buttons) => {
  expect(shown(fields)).toEqual([[expect.stringContaining(text), ...buttons]]);
});

test.each([
  ['a colleague has filled', { memory_own: 0 }],
  ['we hold little of', { memory_own: GIB }],
  [
    'one notebook has reserved',
    { memory_own: 12 * GIB, preallocated: true, biggest_consumer: busy },
  ],
])('there is no warning of a GPU that %s', (_, fields) => {
  expect(shown({ gpus: [{ ...fullGpu, ...fields }] })).toEqual([]);
});

test('Free memory is offered only for memory, and only in a language that supports it', () => {
  const short = { memory: memory({ level: 'warning', biggest_consumer: idle }) };
  expect(shown(short, 'R')[0]?.slice(1)).toEqual(['Free memory', 'Shut down']);
  expect(shown(short, 'julia')[0]?.slice(1)).toEqual(['Open', 'Shut down']);
  expect(shown({ pids: { ...crowded, biggest_consumer: idle } })[0]).not.toContain('Free memory');
});

test('with no fresh figures a warning gives its time, fits, and has no subject to act on', () => {
  const biggest_consumer = consumer({ paths: [`${'long-'.repeat(20)}.ipynb`] });
  const last = usage({ memory: memory({ level: 'critical', oom_group: true, biggest_consumer }) });
  const [warning] = presentWarnings(last, 'stale', words);
  expect(warning?.message).toMatch(/^(?=.{0,140}$)As of .*save now\.$/);
  expect(warning?.consumer).toBeNull();
});

const LONG = [`${'a-very-long-name-'.repeat(9)}v2.ipynb`];

function memoryWarnings(fields: Partial<MemoryUsage>) {
  return warningsOf(usage({ memory: memory({ biggest_consumer: consumer(), ...fields }) }), words);
}

describe('the main warnings', () => {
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

  test('what is at stake is said if there is room, and never at the cost of a name', () => {
    const message = (paths: string[]) =>
      memoryWarnings({ level: 'critical', biggest_consumer: consumer({ paths }) })[0]?.message;
    expect(message(['a.ipynb'])).toMatch(/900 MiB\. If memory runs out, a kernel may lose/);
    expect(message(LONG)).toMatch(/v2\.ipynb holds 900 MiB\.$/);
  });

  test('the longest still fits a notification, with its word on the whole server', () => {
    const biggest_consumer = consumer({ paths: LONG });
    const [warning] = memoryWarnings({ level: 'critical', oom_group: true, biggest_consumer });
    expect(warning?.message).toMatch(/^(?=.{0,140}$).*v2\.ipynb.*the whole server is killed/);
  });

  test.each([
    [16, 1, '16 busy threads are sharing 1 core. Fewer workers may be faster.'],
    [1, 0.5, 'Work is being slowed down by the limit of 0.5 cores.'],
  ])('%i threads on %f cores', (busy_threads, limit, text) => {
    const cpu = { ...usage().cpu, level: 'warning' as const, busy_threads, limit };
    expect(warningsOf(usage({ cpu }), words)[0]?.message).toBe(text);
  });
});
