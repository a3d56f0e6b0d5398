import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import type { CellRuns, ICellRun } from '../cells/runs';
import { kernelIn, listenToKernel } from '../kernel-messages';
import type { IResourceMonitor, KernelUsage } from '../tokens';
import { type IReading, Readings } from './readings';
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
const DEATHS_KEPT = 20;
const SAME_DEATH_MS = 10_000;

/** What the kernels of open notebooks say about themselves. It sends them nothing. */
export class RemoteKernels {
  readonly changed = new Signal<this, void>(this);
  deaths: readonly IRemoteDeath[] = [];

  private readonly readings = new Map<string, Readings>();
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
    return (this.monitor.usage?.kernels ?? []).flatMap(kernel => {
      const readings = this.readings.get(kernel.id);
      // One that was started through ssh or docker looks local to the server.
      const remote = kernel.remote || readings?.latest.besideServer === false;
      return remote ? [{ kernel, reading: readings?.current() ?? null }] : [];
    });
  }

  find(kernelId: string | null | undefined): IRemoteKernel | undefined {
    return this.all().find(({ kernel }) => kernel.id === kernelId);
  }

  /** That of the notebook which was last in front. */
  active(): IRemoteKernel | undefined {
    return this.find(kernelIn(this.runs.notebooks?.currentWidget));
  }

  private follow(panel: NotebookPanel): void {
    listenToKernel(panel, (kernel, message) => this.onMessage(kernel.id, message));
    panel.sessionContext.statusChanged.connect((_, status) => {
      if (status === 'restarting') {
        this.readings.delete(kernelIn(panel) ?? '');
      }
    }, panel);
  }

  private onMessage(kernelId: string, { msg }: Kernel.IAnyMessageArgs): void {
    const type: string = msg.header.msg_type;
    const state = (msg.content as { execution_state?: string } | null)?.execution_state;
    if (type === REPORT_TYPE) {
      this.onReport(kernelId, parseReport(msg.content));
    } else if (type === 'execute_request') {
      this.readings.get(kernelId)?.expectFresh();
    } else if (type === 'status' && (state === 'restarting' || state === 'dead')) {
      // Only a server says these, and only of an end that nobody asked for.
      this.onDeath(kernelId);
    }
  }

  private onReport(kernelId: string, report: IReport | null): void {
    const known = this.readings.get(kernelId);
    if (report && known) {
      known.add(report);
    } else if (report) {
      this.forgetDeparted();
      this.readings.set(kernelId, new Readings(report));
    }
    this.announce();
  }

  private onDeath(kernelId: string): void {
    const { kernel, reading } = this.find(kernelId) ?? {};
    const report = this.readings.get(kernelId)?.latest;
    this.readings.delete(kernelId);
    // Each view of a notebook hears of it, and failed restarts add nothing to the story.
    const told = this.deaths.some(
      ({ kernel_id, id }) => kernel_id === kernelId && Date.now() - id < SAME_DEATH_MS,
    );
    if (!kernel || (told && !report)) {
      return;
    }
    const death: IRemoteDeath = {
      type: 'remote_kernel_died',
      id: Date.now(),
      kernel_id: kernelId,
      paths: kernel.paths,
      last: report && reading ? { ...report, seconds: reading.seconds } : null,
    };
    // A cell that killed its kernel at once is known only when the notebook has heard the news.
    const finished = this.runs.recent.filter(run => run.end !== null);
    window.setTimeout(() => {
      death.run = this.runs.recent.find(
        run => run.kernelId === kernelId && !finished.includes(run),
      );
    });
    this.deaths = [...this.deaths.slice(1 - DEATHS_KEPT), death];
    this.announce();
  }

  private forgetDeparted(): void {
    for (const id of this.readings.keys()) {
      if (!this.runs.notebooks?.find(panel => kernelIn(panel) === id)) {
        this.readings.delete(id);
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
