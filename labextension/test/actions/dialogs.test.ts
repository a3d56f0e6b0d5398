import { showDialog } from '@jupyterlab/apputils';
import { KernelAPI } from '@jupyterlab/services';
import { expect, it, vi } from 'vitest';

import { Actions } from '../../src/actions';
import type { IContext } from '../../src/model/context';
import { context as pageWith } from '../context';
import { consumer, kernel, usage, words } from '../fixtures';

// These need a real browser to load. Here the user agrees to everything.
vi.mock('@jupyterlab/apputils', () => ({
  Dialog: { cancelButton: vi.fn(), warnButton: vi.fn() },
  showDialog: vi.fn(() => ({ button: { accept: true } })),
  showErrorMessage: vi.fn(),
}));
vi.mock('@jupyterlab/services', () => ({ KernelAPI: { interruptKernel: vi.fn() } }));
vi.mock('@lumino/widgets', () => ({
  Widget: class {
    node = document.createElement('div');
  },
}));

function page() {
  const parts = {
    app: { shell: {}, serviceManager: { serverSettings: { baseUrl: '/' } } },
    api: {
      processes: () => Promise.resolve({ consumers: [consumer()], processes: [], omitted: 0 }),
      stopTree: vi.fn(() => Promise.resolve()),
    },
    monitor: {
      usage: usage(),
      events: [] as object[],
      refresh: vi.fn(),
      changed: { connect: vi.fn(), disconnect: vi.fn() },
    },
    runs: {},
    words,
  };
  return { ...parts, context: parts as unknown as IContext };
}

it('offers force in the panel for what a message has asked to stop', async () => {
  const { api, context, monitor } = page();
  const stop = (start_time = 1) =>
    new Actions(context).for(consumer({ kind: 'background', start_time }))[0]!;
  stop().run();
  // It asks for fresh figures as the dialog opens, and again once it has acted.
  await vi.waitFor(() => expect(monitor.refresh).toHaveBeenCalledTimes(2));
  expect(api.stopTree).toHaveBeenCalledExactlyOnceWith({ pid: 7, start_time: 1 }, false);
  expect([stop().label, stop(2).label]).toEqual(['Force stop', 'Stop']);
});

/** Kernel k1 is PID 20. It runs a quiet program, and a script whose command is busy. */
function kernelWithPrograms(fields: Parameters<typeof kernel>[0]) {
  const processes = [
    [20, 1, 0],
    [21, 20, 0.1],
    [22, 20, 0],
    [23, 22, 1],
  ].map(([pid, parent, cpu]) => ({
    ...{ pid, parent, cpu, start_time: 5, memory: 1, command: '', program: 'job' },
    ...{ kind: 'kernel', kernel_id: 'k1', consumer_id: 'kernel:k1' },
  }));
  const api = {
    processes: () => Promise.resolve({ consumers: [consumer({ pid: 20 })], processes, omitted: 0 }),
    stopTree: vi.fn(() => Promise.resolve()),
  };
  const now = usage({ kernels: [kernel({ active: true, ...fields })] });
  const actions = new Actions(pageWith(now, 'python', api));
  return { api, actions, first: actions.for(consumer())[0]! };
}

it('stops the busy program of a kernel that runs no cell, and then offers force for all of it', async () => {
  const { api, actions, first } = kernelWithPrograms({ program_count: 3 });
  expect(first.label).toBe('Stop program');
  first.run();
  const label = (pid: number) => actions.stop({ pid, start_time: 5 }, '').label;
  await vi.waitFor(() =>
    expect([21, 22, 23].map(label)).toEqual(['Stop', 'Force stop', 'Force stop']),
  );
  expect(api.stopTree).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ pid: 22 }), false);
});

it.each([
  [{ state: 'busy' }, 0],
  [{ state: 'busy', worker_count: 4 }, 0],
  [{ state: 'idle' }, 0],
  [{ state: 'busy', program_count: 1 }, 1],
])('interrupts a kernel with %o after %i questions', async (fields, questions) => {
  vi.clearAllMocks();
  kernelWithPrograms(fields).first.run();
  await vi.waitFor(() => expect(KernelAPI.interruptKernel).toHaveBeenCalledOnce());
  expect(showDialog).toHaveBeenCalledTimes(questions);
});
