import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import { listenToKernel } from './kernel-messages';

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
  /** What it raised, as `name: message`. */
  error?: string;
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
const ERROR_LENGTH = 500;
/** The server may notice a death or an interrupt a little after the page does. */
const SLACK_SECONDS = 2;
/** Code that holds only names, numbers and assignments calls nothing that could end a kernel. */
const HARMLESS = /^(?![^]*\bimport\b)[\w\s=,.+-]*$/;

/** Records which cell ran when, from the messages that notebooks exchange with their kernels. */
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
    const waiting = new Map<string, IRequest>();
    let current: IRequest | null = null;
    let previousEnd = 0;
    let session: string | undefined;

    const finish = (end: number | null) => {
      if (current) {
        const { run, seenAt } = current;
        current = null;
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
    };
    const loseKernel = () => {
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
    };
    const onMessage = (kernel: Kernel.IKernelConnection, { msg }: Kernel.IAnyMessageArgs) => {
      const { header, parent_header, metadata } = msg;
      const content = msg.content as { code?: string; execution_state?: string };
      const parent = (parent_header as Partial<KernelMessage.IHeader>).msg_id ?? '';
      const request = current?.id === parent ? current : waiting.get(parent);
      const time = (Date.parse(header.date) || Date.now()) / 1000;
      if (content.execution_state === 'busy') {
        // After a restart, earlier samples are of another process.
        previousEnd = session && session !== header.session ? time : previousEnd;
        session = header.session;
      }
      if (header.msg_type === 'execute_request' && typeof metadata.cellId === 'string') {
        const cell = { panel, cellId: metadata.cellId, code: content.code ?? '' };
        const state = { start: time, previousEnd, end: null, completed: true, lost: false };
        const run = { ...cell, ...state, kernelId: kernel.id };
        waiting.set(header.msg_id, { id: header.msg_id, run, seenAt: performance.now() });
      } else if (request && header.msg_type === 'execute_reply') {
        request.answered = true;
      } else if (request && request !== current && content.execution_state === 'busy') {
        begin(request, time);
      } else if (request && header.msg_type === 'error') {
        const { ename, evalue } = msg.content as KernelMessage.IErrorMsg['content'];
        request.run.completed = false;
        request.run.error = `${ename}: ${evalue}`.slice(0, ERROR_LENGTH);
      } else if (request === current && content.execution_state === 'idle') {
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
