import { Notification } from '@jupyterlab/apputils';
import { expect, it, vi } from 'vitest';

import { Actions } from '../../src/actions';
import { Incidents } from '../../src/alerts/deaths/incidents';
import type { IContext } from '../../src/model/context';
import { consumer, memory, usage, words } from '../fixtures';

// These need a real browser to load. Here the user agrees to everything.
vi.mock('@jupyterlab/apputils', () => ({
  Dialog: { cancelButton: vi.fn(), warnButton: vi.fn() },
  Notification: { emit: vi.fn((headline: string) => headline), dismiss: vi.fn() },
  showDialog: () => ({ button: { accept: true } }),
  showErrorMessage: vi.fn(),
}));
vi.mock('@lumino/widgets', () => ({
  Widget: class {
    node = document.createElement('div');
  },
}));
vi.mock('../../src/alerts/deaths/banner', () => ({}));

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
    remote: { deaths: () => [] },
    runs: {},
    words,
  };
  return { ...parts, context: parts as unknown as IContext };
}

it('offers force in the panel for what a notification has asked to stop', async () => {
  const { api, context, monitor } = page();
  const stop = (start_time = 1) =>
    new Actions(context).for(consumer({ kind: 'background', start_time }))[0]!;
  stop().run();
  // It asks for fresh figures as the dialog opens, and again once it has acted.
  await vi.waitFor(() => expect(monitor.refresh).toHaveBeenCalledTimes(2));
  expect(api.stopTree).toHaveBeenCalledExactlyOnceWith({ pid: 7, start_time: 1 }, false);
  expect([stop().label, stop(2).label]).toEqual(['Force stop', 'Stop']);
});

it("replaces the notice of one server's death with that of the next", () => {
  const { context, monitor } = page();
  const incidents = new Incidents(context, new Actions(context));
  for (const id of [1, 2]) {
    const death = { id, type: 'server_died', certain: id === 1, memory: memory(), kernels: [] };
    monitor.events.push(death);
    incidents.update();
  }
  expect(Notification.emit).toHaveBeenCalledTimes(2);
  expect(Notification.dismiss).toHaveBeenCalledExactlyOnceWith(
    expect.stringContaining('Your last server was killed'),
  );
});
