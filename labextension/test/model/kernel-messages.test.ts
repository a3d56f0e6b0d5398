import { Signal } from '@lumino/signaling';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';

import { CellNotes } from '../../src/cells/notes';
import type { IContext } from '../../src/model/context';
import { RemoteKernels, REPORT_TYPE } from '../../src/model/remote/kernels';
import { Settings } from '../../src/model/settings';
import { MIB } from '../../src/text/format';
import type { IResourceMonitor } from '../../src/tokens';
import { kernel, usage, words } from '../fixtures';
import { CellModel, Notebook } from '../notebook';

const setFooter = vi.hoisted(() => vi.fn());
vi.mock('../../src/cells/footers', () => ({
  Footers: class {
    set = setFooter;
  },
}));

const REPORT = { ...usage(), version: 1, clock: 50, running: false };

async function report(notebook: Notebook, fields = {}) {
  notebook.hear(REPORT_TYPE, { ...REPORT, ...fields });
  await vi.dynamicImportSettled();
}

function openPage(kernels = [kernel({ remote: true })]) {
  const notebook = new Notebook();
  const monitor = { usage: usage({ kernels }), changed: new Signal<unknown, void>({}) };
  const runs = notebook.followRuns();
  return {
    notebook,
    monitor,
    runs,
    remote: new RemoteKernels(monitor as unknown as IResourceMonitor, runs),
  };
}

beforeEach(() => {
  vi.useFakeTimers();
  sessionStorage.clear();
});
afterEach(() => void vi.useRealTimers());

it('forgets the running cell of a notebook that is closed', () => {
  const { notebook, runs } = openPage();
  notebook.startCell('train()');
  expect(runs.recent).toMatchObject([{ code: 'train()', end: null }]);
  notebook.disposed.emit();
  expect(runs.recent).toEqual([]);
});

it("waits with a long cell's note for the sample that follows it", async () => {
  const { notebook, ...page } = openPage([kernel()]);
  const start = Date.now() / 1000;
  const rows = () => (Date.now() / 1000 < start + 4 ? [-1, 2] : [-1, 2, 4]);
  const history = () => ({
    time: rows().map(seconds => start + seconds),
    step: [0, 0, 0],
    memory_used: [100 * MIB, 200 * MIB, 400 * MIB],
    memory_peak: [],
  });
  const context = { ...page, api: { history }, settings: new Settings(), words };
  new CellNotes(context as unknown as IContext);
  notebook.startCell('train()');
  vi.advanceTimersByTime(3000);
  notebook.tellState('idle');
  await vi.advanceTimersByTimeAsync(5000);
  expect(JSON.stringify(setFooter.mock.lastCall)).toContain('memory +300 MiB');
});

describe('a remote kernel', () => {
  it('has its death told once a hidden tab learns that it was remote', () => {
    const { notebook, monitor, remote } = openPage([]);
    notebook.startCell('train()');
    notebook.hear('status', { execution_state: 'restarting' });
    vi.advanceTimersByTime(3600_000);
    expect(remote.deaths()).toEqual([]);
    monitor.usage = usage({ kernels: [kernel({ remote: true })] });
    expect(remote.deaths()).toMatchObject([{ last: null, run: { code: 'train()' } }]);
  });

  it('has its cell named even if the monitor tells of the death first, as through ssh', () => {
    const { notebook, remote } = openPage();
    notebook.startCell('train()');
    notebook.eventAdded.emit({ type: 'kernel_died', kernel_id: 'k1', time: Date.now() / 1000 + 1 });
    vi.advanceTimersByTime(3000);
    notebook.hear('status', { execution_state: 'restarting' });
    notebook.sessionContext.statusChanged.emit('autorestarting');
    vi.advanceTimersByTime(5000);
    expect(remote.deaths()).toMatchObject([{ run: { code: 'train()', lost: true } }]);
  });

  it('cannot make the page redraw for each of a flood of reports', async () => {
    const { notebook, remote } = openPage();
    const redraw = vi.fn();
    remote.changed.connect(redraw);
    for (let sent = 0; sent < 100; sent++) {
      await report(notebook);
      vi.advanceTimersByTime(10);
    }
    expect(redraw).toHaveBeenCalled();
    expect(redraw.mock.calls.length, 'in one second').toBeLessThanOrEqual(4);
  });

  it('is redrawn as its reading ages, even if nothing else is heard', async () => {
    const { notebook, remote } = openPage();
    await report(notebook, { running: true });
    let drawn;
    remote.changed.connect(() => (drawn = remote.active()?.reading?.state));
    vi.advanceTimersByTime(20_000);
    expect(drawn).toBe('stale');
  });

  it('has its clock compared anew once a cell is queued, whoever sends that cell', async () => {
    const { notebook, remote } = openPage();
    await report(notebook);
    vi.advanceTimersByTime(3600_000);
    notebook.executionScheduled.emit({ notebook, cell: { model: new CellModel('c1', 'f()') } });
    await report(notebook, { clock: REPORT.clock + 1 });
    expect(remote.active()?.reading?.seconds).toBe(0);
  });

  it('is no longer taken for dead once its gateway answers again', async () => {
    const { notebook, remote } = openPage();
    await report(notebook);
    remote.noteNoGateway('k1');
    expect([remote.deaths().length, remote.inDoubt()]).toEqual([1, ['k1']]);
    remote.noteState('k1', 'idle');
    expect([remote.deaths(), remote.inDoubt()]).toEqual([[], []]);
  });

  it('keeps its reading and the age of it across a reload, unless it was restarted', async () => {
    await report(openPage().notebook);
    window.dispatchEvent(new Event('pagehide'));
    vi.advanceTimersByTime(90_000);
    const { notebook, remote } = openPage();
    await vi.dynamicImportSettled();
    notebook.hear('status', { execution_state: 'busy' });
    expect(remote.active()?.reading).toMatchObject({ memory: REPORT.memory, state: 'resting' });
    expect(remote.active()?.reading?.seconds).toBeCloseTo(90);
    notebook.hear('status', { execution_state: 'busy' }, {}, 'second');
    expect(remote.active()?.reading).toBeNull();
    const crashed = openPage().remote;
    await vi.dynamicImportSettled();
    expect(crashed.active()?.reading, 'after a crash').toBeNull();
  });

  it.each(['{', '3', '[["k1", null]]', '[["k1", {"latest": {}}]]'])(
    'is not measured after a reload that finds %s in storage',
    async damaged => {
      sessionStorage.setItem('jupyter-resource-monitor:readings', damaged);
      const { remote } = openPage();
      await vi.dynamicImportSettled();
      expect(remote.active()?.reading).toBeNull();
    },
  );
});
