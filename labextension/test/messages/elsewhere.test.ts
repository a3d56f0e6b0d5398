import { expect, test, vi } from 'vitest';

import { GIB } from '../../src/text/format';
import type { GpuUsage, RemoteUsage } from '../../src/tokens';
import { consumer, gpu, kernel, memory, usage } from '../fixtures';
import { firstView, labels, messagesFor } from './scene';

// These need a real browser to load.
vi.mock('@jupyterlab/apputils', () => ({}));
vi.mock('@jupyterlab/notebook', () => ({}));

const NOW = usage().time;
const inCell = {
  ...{ id: 1, time: NOW - 1, kernel_id: 'k1', paths: ['train.ipynb'], line: 3 },
  ...{ cell: { line_age: 0, seconds: 4, worker_count: 0, printed: 0, memory_before: GIB / 8 } },
};

function remote(fields: Partial<RemoteUsage> | null, active = false) {
  const figures = { id: 'k1', state: 'live', time: NOW - 120, cpu: usage().cpu } as const;
  const full = { memory: memory({ used: 1.9 * GIB, level: 'critical' }), gpus: [], problems: [] };
  return usage({
    kernels: [kernel({ remote: true, memory: null, active })],
    remote_kernels: fields ? [{ ...figures, ...full, ...fields }] : [],
  });
}

test.each<[Partial<RemoteUsage>, boolean, string, string?]>([
  [{}, true, 'This is the remote kernel.', 'Interrupt'],
  [{ state: 'resting' }, false, 'remote kernel (2 min ago)', 'Free memory'],
  [{ state: 'stale' }, true, '(out of date, 2 min old)', 'Interrupt'],
  [{ state: 'unreachable' }, true, 'gateway stopped answering', undefined],
])('a remote warning says whose and how old it is: %o', (fields, active, text, label) => {
  const messages = messagesFor(remote(fields, active));
  expect(messages.map(firstView)).toEqual([expect.stringContaining(text)]);
  expect(labels(messages[0]!)[0]).toBe(label);
});

test.each<[object, string]>([
  [
    { probably_out_of_memory: true },
    'probably ran out of memory. Its variables were lost. Memory grew',
  ],
  [{}, 'The remote kernel died. Its variables were lost. It was using 1.6'],
  [{ memory: memory({ used: null }) }, 'It was not being measured'],
  [{ cause: 'exited' }, 'Line 3 told the kernel to exit.'],
])('a remote death claims no more than is known: %o', (fields, text) => {
  const last = { memory: memory(), last_memory: 1.5 * GIB, last_memory_time: NOW - 2 };
  const death = { ...inCell, ...last, type: 'kernel_died', cause: 'unknown', remote: true };
  const messages = messagesFor(remote(null), { events: [{ ...death, ...fields }] });
  expect(messages.map(firstView)).toEqual([expect.stringContaining(text)]);
});

const old = consumer({ kernel_id: 'k2', paths: ['old.ipynb'], gpu_memory: 9 * GIB });

test.each<[number, Partial<GpuUsage>, number, string, string?]>([
  [6, {}, 14, 'This notebook holds 14 GiB, so free some.', 'Free GPU memory'],
  [6, { best_to_free: old }, 5, 'old.ipynb holds 9 GiB and is idle.', 'Suspend old.ipynb'],
  [6, { memory_own: 2 * GIB }, 2, 'Other work holds 12 GiB of the GPU.', 'Free GPU memory'],
  [6, { memory_own: null }, 0, 'use smaller batches', 'Free GPU memory'],
  [40, {}, 14, 'more than the whole GPU', 'Free GPU memory'],
  [6, { memory_used: GIB, level: 'ok' }, 1, 'The GPU has 14 GiB free now.', undefined],
])('a GPU error says who holds its memory: %i GiB, %o', (asked, fields, own, text, label) => {
  const full = { memory_used: 14 * GIB, memory_own: 14 * GIB, level: 'critical' } as const;
  const kernels = [kernel({ gpu_memory: own * GIB }), kernel({ id: 'k2', paths: old.paths })];
  const error = { type: 'gpu_out_of_memory', requested: asked * GIB, gpu: '0', gpu_available: GIB };
  const now = usage({ gpus: [gpu({ ...full, ...fields })], kernels });
  const messages = messagesFor(now, { events: [{ ...inCell, ...error }] });
  expect(messages.map(firstView)).toEqual([expect.stringContaining(text)]);
  expect(firstView(messages[0]!)).toContain(`Line 3 asked the GPU for ${asked} GiB, and 1 GiB`);
  expect(labels(messages[0]!)[0]).toBe(label);
});

test('memory that a GPU shares gets one warning', () => {
  const shared = { shares_system_memory: true, memory_used: 14 * GIB, memory_own: 14 * GIB };
  const gpus = [gpu({ ...shared, level: 'critical' })];
  const messages = messagesFor(usage({ gpus, memory: memory({ level: 'critical' }) }));
  expect(messages.map(({ key }) => key)).toEqual(['gpu']);
});
