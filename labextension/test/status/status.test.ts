import { expect, test } from 'vitest';

import { Settings } from '../../src/model/settings';
import { hoverText } from '../../src/status/hover-text';
import { mostUrgent, statusItems } from '../../src/status/items';
import { GIB, MIB } from '../../src/text/format';
import type { Usage } from '../../src/tokens';
import { consumer, gpu, kernel, memory, usage, words } from '../fixtures';

const items = (fields: Partial<Usage>) => statusItems(usage(fields), new Settings().current, words);
const hover = (fields: Partial<Usage>) =>
  hoverText({ usage: usage(fields), connection: 'live' }, words);

test('a GPU takes room only when there is one', () => {
  expect(items({}).map(item => item.label)).toEqual(['Mem', 'CPU']);
  expect(items({ gpus: [gpu()] }).map(item => item.label)).toEqual(['Mem', 'CPU', 'GPU']);
});

test('a GPU that shares the memory is shown only while we use it, and with no second total', () => {
  const shown = (own: number) =>
    items({ gpus: [gpu({ shares_system_memory: true, memory_own: own })] });
  expect(shown(0)).toHaveLength(2);
  expect(shown(2 * GIB)[2]?.figures.map(({ text }) => text)).toEqual(['83%', '2 GiB shared']);
});

test('of several GPUs the fullest is shown, and the compact form keeps the one in trouble', () => {
  const gpus = [gpu(), gpu({ index: 1, memory_used: 14 * GIB, level: 'critical' })];
  expect(mostUrgent(items({ gpus }))?.label).toBe('GPU 1');
  expect(mostUrgent(items({}))?.label).toBe('Mem');
});

test('hovering names the biggest notebooks, and no ID', () => {
  const text = hover({
    kernels: [
      kernel({ paths: [], memory: MIB }),
      kernel({ paths: ['console-2-0f8fad5b-d9cb-469f-a165-70867728950e'], memory: 2 * MIB }),
      kernel({ paths: ['far.ipynb'], memory: null, remote: true }),
      kernel(),
    ],
  });
  expect(text.split('\n').slice(-3)).toEqual([
    'train.ipynb: 900 MiB',
    'Console 2: 2 MiB',
    'Kernel with no notebook (python3): 1 MiB',
  ]);
});

test.each([
  [{}, 'Going over stops a kernel'],
  [{ seconds_to_limit: 41.3 }, '1.6 of 2 GiB, full in about 40 s'],
  [{ oom_group: true }, 'the whole server is killed'],
  [{ kills: false }, 'slows your work down'],
  [{ source: 'commit' as const, kills: false }, 'code gets a memory error'],
  [{ pressure: 'ok' as const }, 'As in Activity Monitor'],
  [
    { source: 'environment' as const },
    'Your hub asks you to stay under 2 GiB. Going over may or may not stop',
  ],
  [
    { own: 100 * MIB, biggest_consumer: consumer({ kind: 'other' }) },
    'Other programs hold most of it. This server uses 100 MiB',
  ],
  [
    { used: 100 * MIB, available: 50 * MIB, available_source: 'host' as const },
    'on the machine leave 50 MiB',
  ],
])('hovering explains %o', (fields, text) => {
  expect(hover({ memory: memory(fields) })).toContain(text);
});

test('says how old the figures of processes are once they lag', () => {
  expect(hover({ processes_time: usage().time - 1 })).not.toContain('old');
  expect(hover({ processes_time: usage().time - 6 })).toContain('their figures are 6 s old');
});
