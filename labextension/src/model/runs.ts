import type { INotebookTracker } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';

import type { IResourceMonitor, Run } from '../tokens';
import type { Api } from './api';

/** The server keeps no more than this for all notebooks together. */
const MOST_KEPT = 5000;

interface IFetched {
  runs: readonly Run[];
  /** Names the server and the kernels' newest runs, as they were when these were fetched. */
  version?: string;
  isFetching?: boolean;
}

/** Keeps a copy of the server's record of runs, for each open notebook. */
export class NotebookRuns {
  readonly changed = new Signal<this, void>(this);
  private readonly byPath = new Map<string, IFetched>();

  constructor(
    private readonly api: Pick<Api, 'runs'>,
    private readonly monitor: IResourceMonitor,
    private readonly notebooks: INotebookTracker | null,
  ) {
    monitor.changed.connect(this.update, this);
    notebooks?.widgetAdded.connect(this.update, this);
  }

  /** Oldest first, from all the kernels that the notebook has had. */
  of(path: string): readonly Run[] {
    return this.byPath.get(path)?.runs ?? [];
  }

  private update(): void {
    const { usage, connection } = this.monitor;
    const open = new Set<string>();
    this.notebooks?.forEach(panel => open.add(panel.context.localPath));
    [...this.byPath.keys()].forEach(path => open.has(path) || this.byPath.delete(path));
    for (const path of usage && connection === 'live' ? open : []) {
      const ends = usage!.kernels.flatMap(k => (k.paths.includes(path) && k.last_run?.end) || []);
      void this.fetch(path, [usage!.started_at, ...ends].join());
    }
  }

  private async fetch(path: string, version: string): Promise<void> {
    const known = this.byPath.get(path) ?? { runs: [] };
    this.byPath.set(path, known);
    if (known.version === version || known.isFetching) {
      return;
    }
    known.isFetching = true;
    try {
      const since = known.runs.at(-1)?.end ?? 0;
      const { runs } = await this.api.runs({ path, since });
      known.runs = [...known.runs.filter(run => run.end < since), ...runs].slice(-MOST_KEPT);
      Object.assign(known, { version, isFetching: false });
      this.changed.emit();
      this.update();
    } catch {
      known.isFetching = false; // The next reading brings another try.
    }
  }
}
