import { expect, test, vi } from 'vitest';

import { Settings } from '../../src/model/settings';
import { chartsOf, linesOf } from '../../src/resources/list';
import { hoverText } from '../../src/status/hover-text';
import { statusItems } from '../../src/status/items';
import { GIB, MIB } from '../../src/text/format';
import type { Level, Usage } from '../../src/tokens';
import { consumer, disk, gpu, usage, words } from '../fixtures';
import { messagesFor, wholeText } from '../messages/scene';

// These need a real browser to load.
vi.mock('@jupyterlab/apputils', () => ({}));
vi.mock('@jupyterlab/notebook', () => ({}));

const { time, pids, network } = usage();
const ending = (seconds: number, level: Level, temporary_storage = false) => ({
  deadline: { time: time + seconds, source: 'config' as const, level, temporary_storage },
});
const full = disk({ used: 9.5 * GIB, available: 512 * MIB, level: 'critical' });

function extraItems(fields: Partial<Usage>) {
  const items = statusItems(usage(fields), new Settings().current, words).slice(2);
  return items.map(({ label, figures }) => `${label} ${figures[0]?.text}`.trim());
}

test('what does not matter takes no room', () => {
  const calm = { disks: [disk()], pids: { ...pids, limit: 4096 }, ...ending(3700, 'ok') };
  expect(extraItems(calm)).toEqual([]);
  expect(hoverText({ usage: usage(calm), connection: 'live' }, words)).not.toMatch(
    /Disk|Threads|Time|Network/,
  );
  const history = {
    time: [1],
    step: [0],
    memory_used: [1],
    memory_peak: [1],
    cpu_used: [0],
    pids_used: [20],
    'disk_used:/home/user1': [GIB],
  };
  expect(chartsOf(usage(calm), words, history).map(spec => spec.title)).toEqual(['Memory', 'CPU']);
});

test.each<[Partial<Usage>, string, string | undefined]>([
  [ending(42 * 60 + 5, 'ok'), 'Time left 42 min', undefined],
  [ending(245, 'critical'), 'Time left 4:05', 'Save your work.'],
  [ending(-5, 'critical', true), 'Time left 0:00', 'save your work and download it.'],
  [
    { disks: [disk({ level: 'warning' }), { ...full, path: '/tmp' }] },
    'Disk 512 MiB free',
    '/tmp has only 512 MiB free',
  ],
  [{ disks: [{ ...full, shared: true }] }, 'Disk 512 MiB free', 'on a shared disk'],
  [
    { disks: [disk({ inodes_used: 990, level: 'critical' })] },
    'Disk 990 of 1000 files',
    'only 10 more files',
  ],
  [
    { pids: { ...pids, used: 85, limit: 100, level: 'warning', biggest_consumer: consumer() } },
    'Threads 85 of 100',
    'train.ipynb is using the most',
  ],
  [
    { network: { ...network, send_rate: 4.2e6, unexplained: true, level: 'warning' } },
    'Network',
    undefined,
  ],
  [
    {
      gpus: [
        gpu({
          memory_used: 14 * GIB,
          memory_own: 5 * GIB,
          memory_others: 9 * GIB,
          level: 'critical',
          best_to_free: consumer({ gpu_memory: GIB }),
        }),
      ],
    },
    'GPU 83%',
    'train.ipynb holds 1 GiB. Others hold 9 GiB.',
  ],
])('case %# is "%s"', (fields, item, warning) => {
  expect(extraItems(fields)).toEqual([item]);
  const message = messagesFor(usage(fields)).map(wholeText)[0];
  expect(message).toEqual(warning && expect.stringContaining(warning));
});

test.each([
  [60, /will be stopped/],
  [-60, /was due to stop .*, and may stop at any moment/],
])('a deadline %i seconds from now has the right tense', (seconds, tense) => {
  const now = usage(ending(seconds, 'critical', true));
  const message = messagesFor(now)[0]?.headline;
  expect(message).toMatch(tense);
  expect(linesOf(now, words).find(({ key }) => key === 'deadline')?.notes?.[0]).toMatch(tense);
});
