import { describe, expect, test, vi } from 'vitest';

import { GIB, MIB } from '../../src/text/format';
import type { MemoryUsage, Usage } from '../../src/tokens';
import { consumer, disk, gpu, kernel, memory, usage } from '../fixtures';
import { firstView, labels, messagesFor, wholeText } from '../messages/scene';

// These need a real browser to load.
vi.mock('@jupyterlab/apputils', () => ({}));
vi.mock('@jupyterlab/notebook', () => ({}));

const { time, pids } = usage();
const busy = consumer({ kernel_id: 'busy', paths: ['busy.ipynb'], gpu_memory: 12 * GIB });
const idle = consumer({ gpu_memory: GIB });
const fullGpu = gpu({ level: 'critical', memory_used: 14 * GIB, memory_own: 13 * GIB });
const crowded = { ...pids, used: 190, limit: 200, level: 'critical' as const };

function shown(fields: Partial<Usage>, language = 'python') {
  const now = usage({ kernels: [kernel(), kernel({ id: 'busy', active: true })], ...fields });
  return messagesFor(now, { language }).map(each => [wholeText(each), ...labels(each)]);
}

test.each<[string, Partial<Usage>, string, string[]]>([
  [
    'the growing notebook as well as the biggest',
    { memory: memory({ level: 'warning', biggest_consumer: idle, fastest_growing: busy }) },
    'busy.ipynb is growing, and train.ipynb holds 900 MiB.',
    ['Free memory in train.ipynb', 'Interrupt busy.ipynb'],
  ],
  [
    'one notebook that is both',
    { memory: memory({ level: 'warning', biggest_consumer: busy, fastest_growing: busy }) },
    'busy.ipynb holds 900 MiB.',
    ['Interrupt'],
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
    ['Free memory', 'Suspend', 'Shut down'],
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
    'train.ipynb is idle and holds 1 GiB. busy.ipynb holds 12 GiB.',
    ['Free memory in train.ipynb'],
  ],
  [
    'several full GPUs at once',
    { gpus: [{ ...fullGpu, level: 'warning' }, gpu({ index: 1 }), { ...fullGpu, label: '2' }] },
    '2 GPUs are filling up, and GPU 2 is at 14.0 of 15 GiB.',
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
    'macOS is short of memory, and Jupyter uses 1.6 of 2 GiB.',
    [],
  ],
  [
    'zombies, which an interrupt would not clear',
    { pids: { ...crowded, biggest_consumer: { ...busy, zombies: 150, threads: 16 } } },
    'busy.ipynb left 150 ended processes',
    ['Shut down'],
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
    'will fail. This was measured 40 s ago.',
    [],
  ],
  [
    'a disk that cannot be read',
    { disks: [disk({ level: 'critical', used: null, available: null })] },
    '/home/user1 was near its limit, and cannot be measured now.',
    [],
  ],
  [
    'a GPU that cannot be read',
    { gpus: [{ ...fullGpu, memory_used: null }] },
    'GPU 0 was near',
    [],
  ],
  ['unknown memory', { memory: memory({ level: 'warning', used: null }) }, 'Memory was near', []],
  ['unknown threads', { pids: { ...crowded, limit: null } }, 'threads was near', []],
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
  expect(shown(short, 'R')[0]?.slice(1)).toEqual(['Free memory', 'Suspend', 'Shut down']);
  expect(shown(short, 'julia')[0]?.slice(1)).toEqual(['Shut down']);
  expect(shown({ pids: { ...crowded, biggest_consumer: idle } })[0]).not.toContain('Free memory');
});

test('with no fresh figures a warning gives its time, and offers nothing', () => {
  const last = usage({
    kernels: [kernel()],
    memory: memory({ level: 'critical', biggest_consumer: idle }),
  });
  const [warning] = messagesFor(last, { connection: 'stale' });
  expect(firstView(warning!)).toMatch(/almost full.*no new figures since/);
  expect(labels(warning!)).toEqual([]);
});

describe('the main warnings', () => {
  test.each<[Partial<MemoryUsage>, string]>([
    [{}, 'Memory is filling up: 1.6 of 2 GiB. train.ipynb holds 900 MiB.'],
    [{ biggest_consumer: consumer({ kind: 'other' }) }, 'Other programs hold most of it.'],
    [{ used: 100 * MIB, available: 90 * MIB }, 'Other programs leave only 90 MiB of memory free.'],
    [{ used: 11 * GIB, limit: 16 * GIB, available: 2 * GIB }, 'filling up: 11.0 of 16 GiB'],
    [{ oom_group: true }, 'the whole server is killed, so save now.'],
  ])('memory: %#', (fields, text) => {
    const short = memory({ level: 'warning', biggest_consumer: consumer(), ...fields });
    expect(firstView(messagesFor(usage({ memory: short }))[0]!)).toContain(text);
  });

  test.each([
    [16, 1, ['16 busy threads are sharing 1 core. Fewer workers may be faster.']],
    [1, 0.5, []],
  ])('%i threads on %f cores', (busy_threads, limit, texts) => {
    const cpu = { ...usage().cpu, level: 'warning' as const, busy_threads, limit };
    expect(messagesFor(usage({ cpu })).map(wholeText)).toEqual(texts);
  });
});
