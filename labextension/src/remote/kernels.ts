import type { NotebookPanel } from '@jupyterlab/notebook';
import type { KernelMessage } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import type { CellRuns, ICellRun } from '../cell-runs';
import { kernelIn, listenToKernel } from '../kernel-messages';
import type { IResourceMonitor, KernelUsage } from '../tokens';
import { type IReading, Readings } from './readings';
import { lastingReadings } from './reloads';
import { type IReport, parseReport, REPORT_TYPE } from './report';

export interface IRemoteKernel {
  kernel: KernelUsage;
  /** Null until it has reported. */
  reading: IReading | null;
}

export interface IRemoteDeath {
  type: 'remote_kernel_died';
  /** When it was heard of, in milliseconds. */
  id: number;
  kernel_id: string;
  paths: string[];
  last: (IReport & { seconds: number }) | null;
  run?: ICellRun;
}

const REDRAW_MS = 250;
const SAME_DEATH_MS = 10_000;

/** What the kernels of open notebooks say about themselves. It sends them nothing. */
export class RemoteKernels {
  readonly changed = new Signal<this, void>(this);

  private readonly readings = lastingReadings();
  private readonly lastDeaths = new Map<string, IRemoteDeath>();
  private redraw: number | undefined;

  constructor(
    private readonly monitor: IResourceMonitor,
    private readonly runs: CellRuns,
  ) {
    const { notebooks } = runs;
    notebooks?.forEach(panel => this.follow(panel));
    notebooks?.widgetAdded.connect((_, panel) => this.follow(panel));
    notebooks?.currentChanged.connect(() => this.announce());
  }

  all(): IRemoteKernel[] {
    return (this.monitor.usage?.kernels ?? []).flatMap(kernel => this.ifRemote(kernel) ?? []);
  }

  find(kernelId: string | null | undefined): IRemoteKernel | undefined {
    const kernel = this.monitor.usage?.kernels.find(({ id }) => id === kernelId);
    return kernel && this.ifRemote(kernel);
  }

  /** That of the notebook which was last in front. */
  active(): IRemoteKernel | undefined {
    return this.find(kernelIn(this.runs.notebooks?.currentWidget));
  }

  /** The latest of each. Which are remote may be known only later, as a hidden tab does not poll. */
  deaths(): IRemoteDeath[] {
    return [...this.lastDeaths.values()].filter(
      ({ kernel_id: id, last }) => last?.beside_server === false || this.find(id)?.kernel.remote,
    );
  }

  private ifRemote(kernel: KernelUsage): IRemoteKernel | undefined {
    const readings = this.readings.get(kernel.id);
    // One that was started through ssh or docker looks local to the server.
    const remote = kernel.remote || readings?.latest.beside_server === false;
    return remote ? { kernel, reading: readings?.current() ?? null } : undefined;
  }

  private follow(panel: NotebookPanel): void {
    listenToKernel(panel, (kernel, { msg }) => this.onMessage(kernel.id, panel, msg));
  }

  private onMessage(kernelId: string, panel: NotebookPanel, message: KernelMessage.IMessage): void {
    const { msg_type: type, session } = message.header as { msg_type: string; session: string };
    const state = (message.content as { execution_state?: string } | null)?.execution_state;
    const known = this.readings.get(kernelId);
    if (type === REPORT_TYPE) {
      this.onReport(kernelId, session, parseReport(message.content));
    } else if (type === 'execute_request') {
      known?.expectFresh();
    } else if (type === 'status' && (state === 'restarting' || state === 'dead')) {
      // Only a server says these, and only of an end that nobody asked for.
      this.onDeath(kernelId, panel.context.path);
    } else if (type === 'status' && state === 'busy' && known && session !== known.session) {
      this.readings.delete(kernelId); // Someone has restarted it.
      this.announce();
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

  private onDeath(kernelId: string, path: string): void {
    const readings = this.readings.get(kernelId);
    // Each view of a notebook hears of it, and failed restarts add nothing to the story.
    if (!readings && Date.now() - (this.lastDeaths.get(kernelId)?.id ?? 0) < SAME_DEATH_MS) {
      return;
    }
    const death: IRemoteDeath = {
      type: 'remote_kernel_died',
      id: Date.now(),
      kernel_id: kernelId,
      paths: [path],
      last: readings ? { ...readings.latest, seconds: readings.current().seconds } : null,
    };
    // A cell that killed its kernel at once is known only when the notebook has heard the news.
    const finished = this.runs.recent.filter(run => run.end !== null);
    window.setTimeout(() => {
      death.run = this.runs.recent.find(
        run => run.kernelId === kernelId && !finished.includes(run),
      );
    });
    this.readings.delete(kernelId);
    this.lastDeaths.set(kernelId, death);
    this.announce();
  }

  private forgetDeparted(): void {
    for (const id of [...this.readings.keys(), ...this.lastDeaths.keys()]) {
      if (!this.runs.notebooks?.find(panel => kernelIn(panel) === id)) {
        this.readings.delete(id);
        this.lastDeaths.delete(id);
      }
    }
  }

  /** However fast a kernel reports, the page redraws only so often. */
  private announce(): void {
    this.redraw ??= window.setTimeout(() => {
      this.redraw = undefined;
      this.changed.emit();
    }, REDRAW_MS);
  }
}
