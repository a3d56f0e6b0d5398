import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';

import { Actions, type IAction } from '../actions';
import type { ICellRun } from '../model/cell-runs';
import type { IContext } from '../model/context';
import { isRefusing } from '../model/guard';
import { nameOf } from '../text/names';
import { Footers } from './footers';
import { holderAfter, holding, type Refusal, refusalOf } from './refused';

/** One sentence, and the button that it explains. */
interface IOffer {
  text: string;
  action: IAction;
  disabled?: boolean;
}

interface IFailure {
  refusal?: Refusal;
  /** Whether the note has named another notebook that could make room. */
  wasCrowded?: boolean;
}

/** Offers a way on under a cell that was refused memory. Its output already says what happened. */
export class RefusalNotes {
  private readonly actions: Actions;
  private readonly footers = new WeakMap<NotebookPanel, Footers<IOffer[]>>();
  /** The cells whose last run failed. Any may have been refused, since the event can come later. */
  private readonly failed = new Map<ICellRun, IFailure>();

  constructor(private readonly context: IContext) {
    const { runs, monitor } = context;
    this.actions = new Actions(context);
    runs.started.connect((_, { panel, cellId }) =>
      this.forget(run => run.panel === panel && run.cellId === cellId),
    );
    runs.kernelLost.connect((_, panel) => this.forget(run => run.panel === panel));
    runs.ended.connect((_, run) => {
      if (!run.completed && !run.lost) {
        this.failed.set(run, {});
        run.panel.sessionContext.statusChanged.connect(this.update, this);
      }
      this.update();
    });
    monitor.changed.connect(this.update, this);
  }

  private forget(isOver: (run: ICellRun) => boolean): void {
    for (const run of [...this.failed.keys()].filter(isOver)) {
      this.failed.delete(run);
      this.footers.get(run.panel)?.set(run.cellId, null);
    }
  }

  private update(): void {
    const { monitor, runs } = this.context;
    this.forget(({ panel }) => panel.isDisposed);
    for (const [run, failure] of this.failed) {
      failure.refusal ??= refusalOf(run, monitor.events, runs.recent);
      if (failure.refusal) {
        const content = this.offers(run, failure.refusal, failure);
        const footers = this.footers.get(run.panel) ?? new Footers(run.panel, draw);
        this.footers.set(run.panel, footers);
        footers.set(
          run.cellId,
          content.length ? { content, warning: true, count: run.count } : null,
        );
      }
    }
  }

  private offers(run: ICellRun, refusal: Refusal, failure: IFailure): IOffer[] {
    const { monitor, words } = this.context;
    const memory = monitor.usage?.memory;
    if (refusal.rule !== 'request_too_large') {
      const text = words.trans.__('The kernel may still hold what this cell took.');
      const actions = memory?.level === 'ok' ? [] : this.actions.freeMemory(run.kernelId);
      return actions.map(action => ({ text, action }));
    }
    const room = this.makingRoom(refusal);
    failure.wasCrowded ||= room.length > 0;
    // What is free proves little by itself, since the cell may have given back memory as it failed.
    const hasRoom = failure.wasCrowded && (memory?.available ?? 0) > refusal.requested;
    return hasRoom ? [this.again(run)] : [...room, ...this.unchecked(run)];
  }

  private makingRoom(refusal: Refusal): IOffer[] {
    const { monitor, words } = this.context;
    const { usage, connection } = monitor;
    const holder = usage && connection === 'live' && holderAfter(refusal, usage);
    if (!holder) {
      return [];
    }
    const label = words.trans.__('Shut down %1', nameOf(holder.paths, words));
    const action = { ...this.actions.shutDown(holder.id), label };
    return [{ text: holding(holder, usage, words), action }];
  }

  private again(run: ICellRun): IOffer {
    const { trans } = this.context.words;
    const action = this.actions.action('run-again', trans.__('Run again'), () => rerun(run));
    return { text: trans.__('There should now be room for the request that was refused.'), action };
  }

  private unchecked(run: ICellRun): IOffer[] {
    const { api, monitor, words } = this.context;
    const { trans } = words;
    const guard = monitor.usage?.guard;
    if (!isRefusing(guard) || !guard?.changeable) {
      return [];
    }
    const text = trans.__(
      'Skipping the check helps only if most of that memory stays unused, as in a sparse np.zeros; otherwise the kernel may lose its variables.',
    );
    const act = () => api.skipCheck(run.kernelId).then(() => rerun(run));
    const action = this.actions.action('unchecked', trans.__('Run without the check'), act);
    // The server skips the check for the next cell, which in a busy kernel may be another.
    const disabled = run.panel.sessionContext.session?.kernel?.status !== 'idle';
    return [{ text, action, disabled }];
  }
}

async function rerun({ panel, cellId }: ICellRun): Promise<void> {
  const notebook = panel.content;
  const index = notebook.widgets.findIndex(cell => cell.model.id === cellId);
  if (index >= 0) {
    notebook.activeCellIndex = index;
    notebook.deselectAll();
    panel.activate(); // The button is about to go, and would take the focus with it.
    await NotebookActions.run(notebook, panel.sessionContext);
  }
}

/** The elements are kept while the same buttons are offered, so that one keeps the focus. */
function draw(node: HTMLElement, offers: IOffer[]): void {
  const buttons = offers.map(({ action }) => `${action.id} ${action.target}`).join();
  if (node.dataset.buttons !== buttons) {
    node.dataset.buttons = buttons;
    node.classList.add('jp-mod-refusal');
    // Without the last attribute, the notebook would take Enter and Space as its own shortcuts.
    node.innerHTML =
      '<div><span></span><button type="button" class="jp-ResourceButton" data-lm-suppress-shortcuts="true"></button></div>'.repeat(
        offers.length,
      );
  }
  offers.forEach(({ text, action, disabled = false }, index) => {
    const [sentence, button] = Array.from(node.children[index]!.children);
    Object.assign(sentence!, { textContent: text });
    Object.assign(button!, { textContent: action.label, onclick: action.run, disabled });
  });
}
