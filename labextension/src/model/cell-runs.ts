import type { ICellModel } from '@jupyterlab/cells';
import type { INotebookTracker, NotebookActions, NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import type { IResourceMonitor } from '../tokens';
import { listenToKernel } from './kernel-messages';
import { isPending, QueuedCells } from './queued-cells';

export interface ICell {
  readonly panel: NotebookPanel;
  readonly cellId: string;
  readonly code: string;
}

/** One execution of a cell. Times are Unix seconds on the kernel's clock. */
export interface ICellRun extends ICell {
  readonly kernelId: string;
  readonly start: number;
  /** When the notebook's previous cell ended or its kernel was replaced, or 0. */
  readonly previousEnd: number;
  /** This is null while the cell runs. */
  end: number | null;
  /** False if it raised, was interrupted, or lost its kernel. */
  completed: boolean;
  /** The execution count that the kernel gave it. */
  count?: number;
  /** True if its end was never reported, as when its kernel died. */
  lost: boolean;
  /** Set if it is only a guess that the kernel was lost in this cell. */
  guess?: { otherwise: ICell | undefined };
}

/** A cell that was sent to the kernel. `seenAt` is when the page saw it sent, or begin. */
interface IRequest {
  id: string;
  run: ICellRun;
  seenAt: number;
  answered?: boolean;
}

const RUNS_KEPT = 50;
/** The server may notice a death or an interrupt a little after the page does. */
export const SLACK_SECONDS = 2;
/** Jupyter's own websocket tells of a death by then, and after the kernel's last messages. */
const TOLD_WITHIN_MS = 4000;
/** Code that holds only names, numbers and assignments calls nothing that could end a kernel. */
const HARMLESS = /^(?![^]*\bimport\b)[\w\s=,.+-]*$/;

/**
 * Records which cell ran when, from the messages of each notebook's kernel. A request that the page
 * sends names its cell. One that the server sends is matched to a queued cell by its code.
 */
export class CellRuns {
  readonly queued = new Signal<this, NotebookPanel>(this);
  readonly started = new Signal<this, ICellRun>(this);
  readonly ended = new Signal<this, ICellRun>(this);
  /** The notebook's kernel has died, or is being restarted or replaced. */
  readonly kernelLost = new Signal<this, NotebookPanel>(this);
  recent: readonly ICellRun[] = [];

  constructor(
    readonly notebooks: INotebookTracker | null,
    private readonly actions: Pick<typeof NotebookActions, 'executionScheduled' | 'executed'>,
    private readonly monitor: Pick<IResourceMonitor, 'eventAdded'>,
  ) {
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
    const waiting = new Map<string, IRequest>();
    const queue = new QueuedCells(panel);
    let current: IRequest | null = null;
    let previousEnd = 0;
    let session: string | undefined;
    let kernelId = '';
    /** When the kernel last began a request. It is infinite while no live kernel is known. */
    let aliveAt = Infinity;

    const requestFor = (id: string, cellId: string, code: string, start: number): IRequest => {
      const state = { start, previousEnd, end: null, completed: true, lost: false };
      return { id, run: { panel, cellId, code, kernelId, ...state }, seenAt: performance.now() };
    };
    const finish = (end: number | null) => {
      if (current) {
        const { run, seenAt } = current;
        current = null;
        Signal.disconnectReceiver(run);
        run.lost = end === null;
        run.completed &&= !run.lost;
        previousEnd = run.end = end ?? run.start + (performance.now() - seenAt) / 1000;
        this.ended.emit(run);
      }
    };
    const begin = ({ id, run }: IRequest, start: number, seenAt = performance.now()) => {
      finish(null);
      waiting.delete(id);
      current = { id, run: { ...run, start, previousEnd }, seenAt };
      this.recent = [...this.recent.slice(1 - RUNS_KEPT), current.run];
      this.started.emit(current.run);
      return current.run;
    };
    /** A server may keep no messages while the page is cut off, so the cell's state also ends it. */
    const endWithCell = (run: ICellRun, model: ICellModel) =>
      model.stateChanged.connect((_, { name, newValue }) => {
        if (name === 'executionCount' && (newValue as unknown) === run.count) {
          const end = () => current?.run === run && !isPending(model) && finish(null);
          setTimeout(end, SLACK_SECONDS * 1000);
        }
      }, run);
    const loseKernel = () => {
      // A server sends one cell at a time, so no cell behind a running one can have begun.
      const next = queue.abandon();
      if (next && !current && !waiting.size) {
        waiting.set('', requestFor('', next.model.id, next.code, next.time));
      }
      // A dying kernel's last messages can be lost, so it may already have been in the next cell.
      const unfinished = [current ?? [], ...waiting.values()].flat().filter(each => !each.answered);
      const suspects = unfinished.filter(({ run }) => !HARMLESS.test(run.code));
      const [likely, otherwise] = suspects.length ? suspects : unfinished;
      const certain = likely === current && unfinished.length === 1;
      if (likely && likely !== current) {
        const { run, seenAt } = current ?? likely;
        begin(likely, run.start, seenAt);
      }
      if (current && !certain) {
        current.run.guess = { otherwise: otherwise?.run };
      }
      waiting.clear();
      finish(null);
      aliveAt = Infinity;
      this.kernelLost.emit(panel);
    };
    const onMessage = (kernel: Kernel.IKernelConnection, { msg }: Kernel.IAnyMessageArgs) => {
      const { header, parent_header, metadata } = msg;
      const content = msg.content as {
        code?: string;
        execution_state?: string;
        execution_count?: number;
      };
      const parent = (parent_header as Partial<KernelMessage.IHeader>).msg_id ?? '';
      const request = current?.id === parent ? current : waiting.get(parent);
      const time = (Date.parse(header.date) || Date.now()) / 1000;
      const { code = '', execution_count: count } = content;
      kernelId = kernel.id;
      if (content.execution_state === 'busy') {
        if (session && session !== header.session) {
          // After a restart, earlier samples are of another process.
          finish(null);
          previousEnd = time;
        }
        session = header.session;
        aliveAt = time;
      }
      if (header.msg_type === 'execute_request' && typeof metadata.cellId === 'string') {
        queue.remove(metadata.cellId);
        waiting.set(header.msg_id, requestFor(header.msg_id, metadata.cellId, code, time));
      } else if (request && header.msg_type === 'execute_input') {
        request.run.count = count;
      } else if (header.msg_type === 'execute_input' && !waiting.size) {
        const model = queue.take(code);
        if (model) {
          const run = begin(requestFor(parent, model.id, code, time), time);
          run.count = count;
          endWithCell(run, model);
        }
      } else if (request && header.msg_type === 'execute_reply') {
        request.answered = true;
      } else if (request && request !== current && content.execution_state === 'busy') {
        begin(request, time);
      } else if (request && header.msg_type === 'error') {
        request.run.completed = false;
      } else if (request === current && content.execution_state === 'idle') {
        finish(time);
      }
    };

    listenToKernel(panel, onMessage);
    this.actions.executionScheduled.connect((_, { notebook, cell }) => {
      if (notebook.model === panel.model) {
        queue.add(cell.model);
        this.queued.emit(panel);
      }
    }, panel);
    this.actions.executed.connect(
      (_, { cell, success }) => queue.noteExecuted(cell.model, success),
      panel,
    );
    // The websocket of jupyter-server-documents does not tell the page that a kernel has died.
    this.monitor.eventAdded.connect((_, event) => {
      if (event.type === 'kernel_died' && event.kernel_id === kernelId) {
        setTimeout(() => event.time > aliveAt && loseKernel(), TOLD_WITHIN_MS);
      }
    }, panel);
    sessionContext.kernelChanged.connect(loseKernel, panel);
    sessionContext.statusChanged.connect((_, status) => {
      if (['autorestarting', 'restarting', 'dead'].includes(status)) {
        loseKernel();
      }
    }, panel);
    panel.disposed.connect(() => (this.recent = this.recent.filter(run => run.panel !== panel)));
  }
}
