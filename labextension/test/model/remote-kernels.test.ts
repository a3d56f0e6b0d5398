import { Signal } from '@lumino/signaling';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';

import { RemoteKernels, REPORT_TYPE } from '../../src/model/remote/kernels';
import type { IResourceMonitor } from '../../src/tokens';
import { kernel, usage } from '../fixtures';
import { Notebook } from '../notebook';

const REPORT = { ...usage(), version: 1, clock: 50, running: false };

async function report(notebook: Notebook, fields = {}) {
  notebook.hear(REPORT_TYPE, { ...REPORT, ...fields });
  await vi.dynamicImportSettled();
}

function openPage(kernels = [kernel({ remote: true })]) {
  const notebook = new Notebook();
  const monitor = { usage: usage({ kernels }), changed: new Signal<unknown, void>({}) };
  return {
    notebook,
    monitor,
    remote: new RemoteKernels(monitor as unknown as IResourceMonitor, notebook.tracker),
  };
}

beforeEach(() => {
  vi.useFakeTimers();
  sessionStorage.clear();
});
afterEach(() => void vi.useRealTimers());

describe('a remote kernel', () => {
  it('has its death told once a hidden tab learns that it was remote', () => {
    const { notebook, monitor, remote } = openPage([]);
    notebook.hear('status', { execution_state: 'restarting' });
    vi.advanceTimersByTime(3600_000);
    expect(remote.deaths()).toEqual([]);
    monitor.usage = usage({ kernels: [kernel({ remote: true })] });
    expect(remote.deaths()).toMatchObject([{ last: null }]);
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
    remote.expectReport(notebook as never);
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
