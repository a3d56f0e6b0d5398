import type { NotebookPanel } from '@jupyterlab/notebook';

import type { ICellRun } from '../model/cell-runs';
import { Commands, type IContext } from '../model/context';
import { isRefusing } from '../model/guard';
import type { Words } from '../text/words';
import type { IResourceMonitor } from '../tokens';
import { Footers, type INote } from './footers';

/** How Python, NumPy, Arrow, DuckDB, PyTorch, C++ and R report an allocation that failed. */
const ALLOCATION_ERROR =
  /^(\w*(?<!OutOf)MemoryError|OutOfMemoryException):|^OSError: \[Errno 12\]|can(no|')t allocate (vector|memory)|std::bad_alloc/;
/** A GPU's memory is not capped, and its libraries use the same names for their errors. */
const ON_A_GPU = /\b(cuda|gpu|rmm)/i;

/** `error` is a cell's error, as `name: message`. */
export function isAllocationError(error: string): boolean {
  return ALLOCATION_ERROR.test(error) && !ON_A_GPU.test(error);
}

/** A library may have a limit of its own, so the cause is worded as a guess. */
export function describeRefusal(
  { usage, connection }: Pick<IResourceMonitor, 'usage' | 'connection'>,
  { trans, format }: Words,
): Pick<INote, 'text' | 'aside'> {
  if (!usage || !isRefusing(usage.guard)) {
    return {
      text: trans.__(
        'Large allocations are now allowed. If you run this cell again and it does not fit, the kernel may lose its variables.',
      ),
    };
  }
  const text = trans.__(
    'The memory guard most likely stopped this cell, because it asked for more memory than was free. Your variables were kept. Free some memory, or use less data at a time.',
  );
  // Where the guard cannot act on the limit shown, it refused because of another one.
  const { available } = usage.memory;
  const known = connection === 'live' && usage.guard.protects && available !== null;
  return { text, aside: known ? trans.__('%1 is free now.', format.bytes(available)) : '' };
}

/** Explains an allocation error under its cell, if the guard was refusing allocations then. */
export class RefusalNotes {
  private readonly footers = new WeakMap<NotebookPanel, Footers>();
  private readonly refused = new Set<ICellRun>();

  constructor(private readonly context: IContext) {
    const { runs, monitor, remote } = context;
    runs.started.connect((_, { panel, cellId }) => {
      this.footers.get(panel)?.set(cellId, null);
      this.update();
    });
    runs.ended.connect((_, run) => {
      const isCapped = isRefusing(monitor.usage?.guard) && !remote.find(run.kernelId);
      if (isCapped && !run.lost && isAllocationError(run.error ?? '')) {
        const footers = this.footers.get(run.panel) ?? new Footers(run.panel, draw);
        this.footers.set(run.panel, footers);
        footers.set(run.cellId, this.note(run));
        this.refused.add(run);
      }
    });
    // After a restart, it would be false that the variables were kept.
    runs.kernelLost.connect((_, panel) => this.footers.get(panel)?.clear());
    monitor.changed.connect(this.update, this);
  }

  private update(): void {
    for (const run of this.refused) {
      const footers = this.footers.get(run.panel);
      if (footers?.has(run.cellId) && !run.panel.isDisposed) {
        footers.set(run.cellId, this.note(run));
      } else {
        this.refused.delete(run);
      }
    }
  }

  private note({ panel, count }: ICellRun): INote {
    const { app, monitor, words } = this.context;
    const guard = monitor.usage?.guard;
    const canAllow =
      isRefusing(guard) && guard?.changeable && app.commands.hasCommand(Commands.toggleRefusal);
    const run = () => {
      void app.commands.execute(Commands.toggleRefusal, { enabled: false });
      panel.activate(); // The button is about to go, and would take the focus with it.
    };
    const action = canAllow ? { label: words.trans.__('Allow large allocations'), run } : undefined;
    return { ...describeRefusal(monitor, words), warning: true, action, count };
  }
}

/** The elements are kept from one reading to the next, so that the button keeps the focus. */
function draw(node: HTMLElement, note: INote | undefined): void {
  if (!node.firstChild) {
    node.classList.add('jp-mod-refusal');
    // Without the last attribute, the notebook would take Enter and Space as its own shortcuts.
    node.innerHTML =
      '<span role="status"></span> <span></span>' +
      '<button type="button" class="jp-ResourceButton" data-lm-suppress-shortcuts="true"></button>';
  }
  [note?.text, note?.aside, note?.action?.label].forEach((text = '', index) => {
    const child = node.children[index] as HTMLElement;
    child.hidden = !text;
    if (child.textContent !== text) {
      child.textContent = text;
    }
  });
  (node.lastChild as HTMLElement).onclick = note?.action?.run ?? null;
}
