import type { NotebookPanel } from '@jupyterlab/notebook';

import type { ICellRun } from '../model/cell-runs';
import type { IContext } from '../model/context';
import { notableSwap } from '../resources/helpers';
import type { KernelUsage } from '../tokens';
import {
  cellFigures,
  describeRerun,
  describeRun,
  historyRows,
  type ICellFigures,
  type IHistoryRow,
  isNotable,
  LONG_SECONDS,
  NOTABLE_BYTES,
} from './figures';
import { Footers } from './footers';

/** An idle server samples rarely, so the last sample before a cell can be this old. */
const LOOK_BACK_SECONDS = 22;
const SAMPLE_DELAY_MS = 400;
const MOST_READS = 5;
/** The server merges old samples, so those at a long cell's start are fetched after this time. */
const KEEP_START_AFTER_MS = 60_000;

interface INotebookNotes {
  footers: Footers<string>;
  /** Each cell's last notable run that completed. */
  last: Map<string, { code: string; figures: ICellFigures }>;
}

interface IWatched {
  /** The kernel's figures in the last reading before the cell began. */
  before: KernelUsage | undefined;
  early: IHistoryRow[];
}

/** Says under each notable cell what it took, from the server's history of its kernel. */
export class CellNotes {
  private readonly notebooks = new WeakMap<NotebookPanel, INotebookNotes>();
  private readonly watched = new Map<ICellRun, IWatched>();

  constructor(private readonly context: IContext) {
    const { runs, monitor, settings } = context;
    runs.started.connect((_, run) => this.onStarted(run));
    runs.ended.connect((_, run) => this.onEnded(run));
    // A cell may have begun while this code was being fetched.
    runs.recent.forEach(run => run.end === null && this.onStarted(run));
    monitor.changed.connect(() => {
      this.settleShortRuns();
      this.watched.forEach((_, run) => run.end === null && this.showRunning(run));
    });
    settings.changed.connect(() => {
      if (!settings.current.cellFigures) {
        this.watched.clear();
        runs.notebooks?.forEach(panel => this.notebooks.get(panel)?.footers.clear());
      }
    });
  }

  private onStarted(run: ICellRun): void {
    if (!this.context.settings.current.cellFigures) {
      return;
    }
    const watched: IWatched = { before: this.kernelOf(run), early: [] };
    this.watched.set(run, watched);
    this.showRunning(run);
    setTimeout(() => {
      if (run.end === null && this.watched.has(run)) {
        void this.read(run).then(early => (watched.early = early));
      }
    }, KEEP_START_AFTER_MS);
  }

  private showRunning(run: ICellRun): void {
    const { monitor, remote, words } = this.context;
    const { footers, last } = this.notebook(run.panel);
    const earlier = last.get(run.cellId);
    const measured = monitor.connection === 'live' && !remote.find(run.kernelId);
    const then = this.watched.get(run)?.before?.memory ?? Infinity;
    const room = {
      available: measured ? (monitor.usage?.memory.available ?? null) : null,
      taken: Math.max((this.kernelOf(run)?.memory ?? 0) - then, 0),
    };
    const note = earlier?.code === run.code && describeRerun(earlier.figures, room, words);
    footers.set(
      run.cellId,
      note ? { content: note.text, warning: note.warning, running: true } : null,
    );
  }

  private onEnded(run: ICellRun): void {
    if (run.end === null || !this.watched.has(run)) {
      return;
    }
    this.notebook(run.panel).footers.set(run.cellId, null);
    if (run.lost) {
      // Its end is unknown, and the samples after it are of a new process.
      this.watched.delete(run);
    } else if (run.end - run.start >= LONG_SECONDS) {
      setTimeout(() => void this.settle([run]), SAMPLE_DELAY_MS);
    }
  }

  /** A short cell's history is fetched only if the readings show that its kernel's memory moved. */
  private settleShortRuns(): void {
    const now = this.context.monitor.usage?.time ?? 0;
    const moved = new Map<string, ICellRun[]>();
    for (const [run, { before }] of this.watched) {
      if (run.panel.isDisposed) {
        this.watched.delete(run);
        continue;
      }
      if (run.end === null || run.end - run.start >= LONG_SECONDS || now < run.end) {
        continue;
      }
      const after = this.kernelOf(run);
      const differs = (key: 'memory' | 'peak_memory') =>
        Math.abs((after?.[key] ?? 0) - (before?.[key] ?? 0)) >= NOTABLE_BYTES / 2;
      if (differs('memory') || differs('peak_memory')) {
        moved.set(run.kernelId, [...(moved.get(run.kernelId) ?? []), run]);
      } else {
        this.watched.delete(run);
      }
    }
    moved.forEach(runs => void this.settle(runs));
  }

  /** Fetches the history and writes the notes. The runs are of one kernel, oldest first. */
  private async settle(runs: ICellRun[]): Promise<void> {
    const early = runs.flatMap(run => this.watched.get(run)?.early ?? []);
    const wanted = runs.filter(run => this.watched.delete(run));
    const all = wanted[0] ? [...early, ...(await this.readPastEnd(wanted[0]))] : [];
    for (const run of this.context.settings.current.cellFigures ? wanted : []) {
      this.show(run, all);
    }
  }

  private show(run: ICellRun, all: IHistoryRow[]): void {
    const { runs, words } = this.context;
    const { start, end, previousEnd } = run;
    const next = runs.recent.find(other => other.kernelId === run.kernelId && other.start > start);
    const figures = cellFigures(all, {
      start,
      end: end ?? start,
      previousEnd,
      nextStart: next?.start ?? Infinity,
    });
    const { footers, last } = this.notebook(run.panel);
    if (!isNotable(figures)) {
      return;
    }
    if (run.completed) {
      // A repeated spike does not raise the process's recorded peak, so keep the larger need.
      const earlier = last.get(run.cellId);
      const need =
        earlier?.code === run.code
          ? Math.max(earlier.figures.need ?? 0, figures.need ?? 0)
          : figures.need;
      last.set(run.cellId, { code: run.code, figures: { ...figures, need } });
    }
    if (
      !runs.recent.some(
        other => other.panel === run.panel && other.cellId === run.cellId && other.start > start,
      )
    ) {
      const swapped = notableSwap({ swap: this.kernelOf(run)?.swap ?? null }) !== null;
      footers.set(run.cellId, { content: describeRun(figures, words, swapped), count: run.count });
    }
  }

  /** An overloaded server can be late with the sample after a cell, so this tries again. */
  private async readPastEnd(run: ICellRun): Promise<IHistoryRow[]> {
    for (let reads = 1; ; reads++) {
      const rows = await this.read(run);
      if ((rows.at(-1)?.time ?? Infinity) >= (run.end ?? 0) || reads === MOST_READS) {
        return rows;
      }
      await new Promise(resolve => setTimeout(resolve, SAMPLE_DELAY_MS));
    }
  }

  private async read({ kernelId, start }: ICellRun): Promise<IHistoryRow[]> {
    try {
      const since = start - LOOK_BACK_SECONDS;
      return historyRows(await this.context.api.history({ since, kernel_id: kernelId }));
    } catch {
      return []; // The time alone is still worth showing.
    }
  }

  private kernelOf(run: ICellRun): KernelUsage | undefined {
    return this.context.monitor.usage?.kernels.find(kernel => kernel.id === run.kernelId);
  }

  private notebook(panel: NotebookPanel): INotebookNotes {
    const notebook = this.notebooks.get(panel) ?? {
      footers: new Footers<string>(panel, (node, text) => (node.textContent = text)),
      last: new Map(),
    };
    this.notebooks.set(panel, notebook);
    return notebook;
  }
}
