import type { Notification } from '@jupyterlab/apputils';
import { expect, test, vi } from 'vitest';

import { Actions } from '../src/actions';
import { buttonsFor } from '../src/alerts/buttons';
import { presentWarnings, warningsOf } from '../src/alerts/messages';
import { Notifier } from '../src/alerts/notifier';
import type { IContext } from '../src/model/context';
import { GIB, MIB } from '../src/text/format';
import type { Usage } from '../src/tokens';
import { consumer, disk, gpu, kernel, memory, usage, words } from './fixtures';

vi.mock('@jupyterlab/apputils', () => ({}));

const { time, pids } = usage();
const busy = consumer({ kernel_id: 'busy', paths: ['busy.ipynb'], gpu_memory: 12 * GIB });
const idle = consumer({ gpu_memory: GIB });
const fullGpu = gpu({ level: 'critical', memory_used: 14 * GIB });
const crowded = { ...pids, used: 190, limit: 200, level: 'critical' as const };

function shown(fields: Partial<Usage>) {
  const now = usage({ kernels: [kernel(), kernel({ id: 'busy', active: true })], ...fields });
  const context = { app: { shell: {} }, monitor: { usage: now }, remote: { find() {} }, words };
  const actions = new Actions(context as unknown as IContext);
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
    ['Interrupt busy.ipynb', 'Shut down train.ipynb'],
  ],
  [
    'one notebook that is both',
    { memory: memory({ level: 'warning', biggest_consumer: busy, fastest_growing: busy }) },
    'busy.ipynb holds 900 MiB.',
    ['Open', 'Interrupt'],
  ],
  [
    'the big holder of a GPU as well as the idle one',
    { gpus: [{ ...fullGpu, best_to_free: idle, biggest_consumer: busy }] },
    'busy.ipynb holds 12 GiB. train.ipynb is idle and holds 1 GiB.',
    ['Shut down train.ipynb', 'Open busy.ipynb'],
  ],
  [
    'several full GPUs at once',
    { gpus: [gpu({ level: 'warning' }), gpu({ index: 1 }), { ...fullGpu, label: '2' }] },
    '2 GPUs are filling up. GPU 2 is at 14.0 of 15 GiB.',
    [],
  ],
  [
    'zombies, which an interrupt would not clear',
    { pids: { ...crowded, biggest_consumer: { ...busy, zombies: 150, threads: 16 } } },
    'busy.ipynb has left 150 ended processes',
    ['Open', 'Shut down'],
  ],
  [
    "the server's zombies",
    { pids: { ...crowded, biggest_consumer: consumer({ kind: 'server', zombies: 150 }) } },
    'Jupyter server has left 150 ended processes',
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

test('with no fresh figures a warning gives its time, fits, and has no subject to act on', () => {
  const biggest_consumer = consumer({ paths: [`${'long-'.repeat(20)}.ipynb`] });
  const last = usage({ memory: memory({ level: 'critical', oom_group: true, biggest_consumer }) });
  const [warning] = presentWarnings(last, 'stale', words);
  expect(warning?.message).toMatch(/^(?=.{0,140}$)As of .*save now\.$/);
  expect(warning?.consumer).toBeNull();
});

test('a click just after a button changed under the pointer does nothing', () => {
  vi.useFakeTimers();
  const toast = document.body.appendChild(document.createElement('div'));
  toast.id = 'toast';
  vi.spyOn(toast, 'matches').mockReturnValue(true);
  let buttons: Notification.IAction[] | undefined;
  const interrupted: string[] = [];
  const notifier = new Notifier(
    { emit: () => toast.id, update: ({ actions }) => !!(buttons = actions), dismiss: vi.fn() },
    ({ message: target }) => [
      { id: 'interrupt', label: 'Interrupt', target, run: () => interrupted.push(target) },
    ],
  );
  const click = () => buttons?.[0]?.callback(new MouseEvent('click'));
  for (const message of ['a', 'b']) {
    notifier.update([{ key: 'memory', level: 'warning', message }]);
  }
  click();
  expect(interrupted).toEqual([]);
  vi.advanceTimersByTime(1000);
  click();
  expect(interrupted).toEqual(['b']);
});
