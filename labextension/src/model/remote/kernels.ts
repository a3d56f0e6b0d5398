import type { INotebookTracker, Notebook, NotebookPanel } from '@jupyterlab/notebook';
import type { KernelMessage } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import type { IResourceMonitor, KernelUsage } from '../../tokens';
import { listenToKernel } from '../kernel-messages';
import { kernelOf } from '../open-widgets';
import { type IReading, Readings } from './readings';
import type { IReport } from './report';
import { storedReadings } from './stored-readings';

export interface IRemoteKernel {
  kernel: KernelUsage;
  /** This is null until the kernel has reported. */
  reading: IReading | null;
  /** Whether its notebook is closed, so that this page would not hear of a change. */
  closed?: boolean;
}

export interface IRemoteDeath {
  type: 'remote_kernel_died';
  /** When the page learned of it, in Unix milliseconds. */
  id: number;
  time: number;
  /**
   * `told`: the server reported it as it happened. `found_restarted`: the kernel was replaced while
   * its notebook was closed. `no_gateway`: its gateway is not answering.
   */
  how: 'told' | 'found_restarted' | 'no_gateway';
  kernel_id: string;
  paths: string[];
  last: (IReport & { seconds: number }) | null;
}

export const REPORT_TYPE = 'jupyter_resource_monitor_report';
const REDRAW_MS = 250;
const AGEING_MS = 1000;
const SAME_DEATH_MS = 10_000;

/** Collects the reports that remote kernels send about themselves. It sends them nothing. */
export class RemoteKernels {
  readonly changed = new Signal<this, void>(this);

  private readonly readings = storedReadings(() => this.announce());
  private readonly lastDeaths = new Map<string, IRemoteDeath>();
  private redraw: number | undefined;
  private ageing: number | undefined;

  constructor(
    private readonly monitor: IResourceMonitor,
    private readonly notebooks: INotebookTracker | null,
  ) {
    notebooks?.forEach(panel => this.follow(panel));
    notebooks?.widgetAdded.connect((_, panel) => this.follow(panel));
    notebooks?.currentChanged.connect(() => this.announce());
  }

  /** Call this when a cell is queued, since the report that it brings is sure to be fresh. */
  expectReport(notebook: Notebook): void {
    const panel = this.notebooks?.find(({ content }) => content === notebook);
    this.readings.get(kernelOf(panel) ?? '')?.expectFresh();
  }

  all(): IRemoteKernel[] {
    return (this.monitor.usage?.kernels ?? []).flatMap(kernel => this.ifRemote(kernel) ?? []);
  }

  find(kernelId: string | null | undefined): IRemoteKernel | undefined {
    const kernel = this.monitor.usage?.kernels.find(({ id }) => id === kernelId);
    return kernel && this.ifRemote(kernel);
  }

  /** Returns the kernel of the notebook that was last in front, if that kernel is remote. */
  active(): IRemoteKernel | undefined {
    return this.find(kernelOf(this.notebooks?.currentWidget));
  }

  /** Gives each remote kernel's latest death. A hidden tab learns only later which are remote. */
  deaths(): IRemoteDeath[] {
    return [...this.lastDeaths.values()].filter(
      ({ kernel_id: id, last }) => last?.beside_server === false || this.find(id)?.kernel.remote,
    );
  }

  /** Lists the kernels that may have died unreported: silent during a cell, or short of memory. */
  inDoubt(): string[] {
    const doubtful = this.all().filter(
      ({ kernel, reading }) =>
        reading?.state === 'stale' ||
        (reading && reading.state !== 'live' && reading.memory.level !== 'ok') ||
        this.lastDeaths.get(kernel.id)?.how === 'no_gateway',
    );
    return doubtful.map(({ kernel }) => kernel.id);
  }

  /** Takes the state that the server gives for a kernel. */
  noteState(kernelId: string, state: string | undefined): void {
    if (this.lastDeaths.get(kernelId)?.how === 'no_gateway') {
      this.lastDeaths.delete(kernelId);
      this.announce();
    }
    if (this.readings.get(kernelId)?.heard === false && /starting|dead/.test(state ?? '')) {
      this.onDeath(kernelId, 'found_restarted');
    }
  }

  noteNoGateway(kernelId: string): void {
    if (this.readings.has(kernelId)) {
      this.onDeath(kernelId, 'no_gateway');
    }
  }

  private ifRemote(kernel: KernelUsage): IRemoteKernel | undefined {
    const readings = this.readings.get(kernel.id);
    // A kernel that was started through ssh or Docker looks local to the server.
    const remote = kernel.remote || readings?.latest.beside_server === false;
    return remote
      ? { kernel, reading: readings?.current() ?? null, closed: !this.panelOf(kernel.id) }
      : undefined;
  }

  private follow(panel: NotebookPanel): void {
    // The parser is fetched before the kernel connects, so that no message overtakes a report.
    import('./report').catch(console.warn);
    listenToKernel(panel, (kernel, { msg }) => this.onMessage(kernel.id, msg));
    panel.disposed.connect(() => {
      this.readings.forEach((readings, id) => (readings.heard &&= Boolean(this.panelOf(id))));
      this.announce();
    });
  }

  private panelOf(kernelId: string): NotebookPanel | undefined {
    return this.notebooks?.find(panel => !panel.isDisposed && kernelOf(panel) === kernelId);
  }

  private onMessage(kernelId: string, message: KernelMessage.IMessage): void {
    const { msg_type: type, session } = message.header as { msg_type: string; session: string };
    const state = (message.content as { execution_state?: string } | null)?.execution_state;
    const known = this.readings.get(kernelId);
    if (type === REPORT_TYPE) {
      import('./report')
        .then(({ parseReport }) => this.onReport(kernelId, session, parseReport(message.content)))
        .catch(console.warn);
    } else if (type === 'status' && (state === 'restarting' || state === 'dead')) {
      // Only a server sends these states, and only when a kernel ended unasked.
      this.onDeath(kernelId, 'told');
    } else if (type === 'status' && state === 'busy' && known) {
      if (session === known.session) {
        known.heard = true;
      } else if (!known.heard && (known.latest.running || known.latest.memory.level !== 'ok')) {
        this.onDeath(kernelId, 'found_restarted');
      } else {
        this.readings.delete(kernelId); // Someone has restarted it.
        this.announce();
      }
    }
  }

  private onReport(kernelId: string, session: string, report: IReport | null): void {
    const known = this.readings.get(kernelId);
    if (report && known?.session === session) {
      known.add(report);
    } else if (report) {
      this.forgetDeparted();
      this.readings.set(kernelId, new Readings(report, session));
    }
    this.announce();
  }

  private onDeath(kernelId: string, how: IRemoteDeath['how']): void {
    const path = this.panelOf(kernelId)?.context.path;
    const readings = this.readings.get(kernelId);
    // Each view of a notebook reports the same death, and each failed restart repeats it.
    if (!readings && Date.now() - (this.lastDeaths.get(kernelId)?.id ?? 0) < SAME_DEATH_MS) {
      return;
    }
    const death: IRemoteDeath = {
      type: 'remote_kernel_died',
      id: Date.now(),
      time: Date.now() / 1000,
      how,
      kernel_id: kernelId,
      paths: path ? [path] : (this.find(kernelId)?.kernel.paths ?? []),
      last: readings ? { ...readings.latest, seconds: readings.current().seconds } : null,
    };
    this.readings.delete(kernelId);
    this.lastDeaths.set(kernelId, death);
    this.announce();
  }

  private forgetDeparted(): void {
    for (const id of [...this.readings.keys(), ...this.lastDeaths.keys()]) {
      if (!this.panelOf(id) && !this.find(id)) {
        this.readings.delete(id);
        this.lastDeaths.delete(id);
      }
    }
  }

  /** Emits `changed` at a bounded rate, however often a kernel reports. */
  private announce(): void {
    this.redraw ??= window.setTimeout(() => {
      this.redraw = undefined;
      this.changed.emit();
      // Readings grow old even while nothing else redraws the page, as when the server hangs.
      window.clearTimeout(this.ageing);
      if (this.readings.size) {
        this.ageing = window.setTimeout(() => this.announce(), AGEING_MS);
      }
    }, REDRAW_MS);
  }
}
