import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import { listenToKernel } from './kernel-messages';

/** One execution of a cell. Times are Unix seconds on the kernel's clock. */
export interface ICellRun {
  readonly panel: NotebookPanel;
  readonly kernelId: string;
  readonly cellId: string;
  readonly code: string;
  readonly start: number;
  /** When the notebook's previous cell ended, or 0. */
  readonly previousEnd: number;
  /** Null while it runs. */
  end: number | null;
  /** False if it raised, was interrupted, or lost its kernel. */
  completed: boolean;
}

const RUNS_KEPT = 50;
/** The server may notice a death or an interrupt a little after the page does. */
const SLACK_SECONDS = 2;

/** Knows which cell runs when, by listening to the messages that the page exchanges anyway. */
export class CellRuns {
  readonly started = new Signal<this, ICellRun>(this);
  readonly ended = new Signal<this, ICellRun>(this);
  recent: readonly ICellRun[] = [];

  constructor(readonly notebooks: INotebookTracker | null) {
    notebooks?.forEach(panel => this.follow(panel));
    notebooks?.widgetAdded.connect((_, panel) => this.follow(panel));
  }

  at(kernelId: string | null, time: number): ICellRun | undefined {
    const earlier = this.recent.filter(run => run.kernelId === kernelId && run.start <= time);
    const run = earlier.at(-1);
    return run && time <= (run.end ?? time) + SLACK_SECONDS ? run : undefined;
  }

  private follow(panel: NotebookPanel): void {
    const { sessionContext } = panel;
    const requests = new Map<string, { run: ICellRun; seenAt: number }>();
    let current: { id: string; run: ICellRun; seenAt: number } | null = null;

    let previousEnd = 0;

    const finish = (end: number | null) => {
      if (current) {
        const { run, seenAt } = current;
        current = null;
        run.completed &&= end !== null;
        previousEnd = run.end = end ?? run.start + (performance.now() - seenAt) / 1000;
        this.ended.emit(run);
      }
    };
    const begin = (id: string, run: ICellRun, seenAt: number) => {
      current = { id, run, seenAt };
      this.recent = [...this.recent.slice(1 - RUNS_KEPT), run];
      this.started.emit(run);
    };
    const loseKernel = () => {
      // A cell can end its kernel before the kernel has said that it is busy.
      const [next] = requests;
      if (next && !current) {
        begin(next[0], next[1].run, next[1].seenAt);
      }
      requests.clear();
      finish(null);
    };
    const onMessage = (kernel: Kernel.IKernelConnection, { msg }: Kernel.IAnyMessageArgs) => {
      const { header, parent_header, metadata } = msg;
      const content = msg.content as { code?: string; execution_state?: string };
      const parent = (parent_header as Partial<KernelMessage.IHeader>).msg_id ?? '';
      const request = requests.get(parent);
      const time = (Date.parse(header.date) || Date.now()) / 1000;
      if (header.msg_type === 'execute_request' && typeof metadata.cellId === 'string') {
        const cell = {
          panel,
          kernelId: kernel.id,
          cellId: metadata.cellId,
          code: content.code ?? '',
        };
        const run = { ...cell, start: time, previousEnd, end: null, completed: true };
        requests.set(header.msg_id, { run, seenAt: performance.now() });
      } else if (request && content.execution_state === 'busy') {
        finish(null);
        requests.delete(parent);
        begin(parent, { ...request.run, start: time, previousEnd }, performance.now());
      } else if (current?.id === parent && header.msg_type === 'error') {
        current.run.completed = false;
      } else if (current?.id === parent && content.execution_state === 'idle') {
        finish(time);
      }
    };

    listenToKernel(panel, onMessage);
    sessionContext.kernelChanged.connect(loseKernel, panel);
    sessionContext.statusChanged.connect((_, status) => {
      if (['autorestarting', 'restarting', 'dead'].includes(status)) {
        loseKernel();
      }
    }, panel);
    panel.disposed.connect(() => (this.recent = this.recent.filter(run => run.panel !== panel)));
  }
}
