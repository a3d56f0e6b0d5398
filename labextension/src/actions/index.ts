import { showErrorMessage } from '@jupyterlab/apputils';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { KernelAPI } from '@jupyterlab/services';

import { statusOf } from '../model/api';
import { Commands, type IContext } from '../model/context';
import { findKernel, isInspectable, isSaveable, worksInBackground } from '../model/inspectable';
import { inspectionsOf } from '../model/inspections';
import { kernelOf, terminalOf } from '../model/open-widgets';
import { consumerName, shortened } from '../text/names';
import type { Consumer, KernelUsage, Pause, Processes, ProcessUsage } from '../tokens';
import { choose, chooseForKernel, confirm, confirmForKernel } from './confirm';
import { endKernel, restartKernel } from './kernels';
import { openKernel, openTerminal } from './open';
import {
  endPausedQuestion,
  interruptQuestion,
  mainProgram,
  type ProcessId,
  restartQuestion,
  shutDownAllQuestion,
  shutDownQuestion,
  stopSentences,
  treeOf,
} from './questions';
import { saveAll } from './save-all';

export interface IAction {
  id: string;
  label: string;
  /** Tells apart two actions that have the same label but act on different things. */
  target?: string;
  run: () => void;
}

const SHELL = /^(ba|da|a|z|k|c|tc|fi)?sh$/;

/** These processes were asked to stop, from any view. The next step for them is force. */
const askedToStop = new Set<string>();
const keyOf = ({ pid, start_time }: ProcessId) => `${pid} ${start_time}`;

/** Makes the buttons that act on a consumer. A button that would lose work asks first. */
export class Actions {
  constructor(private readonly context: IContext) {}

  /** The button that comes and goes is first, so that the others do not move when it appears. */
  for(consumer: Consumer, name = consumerName(consumer, this.context.words)): IAction[] {
    const { app, words } = this.context;
    const { kind, kernel_id: kernelId, terminal, pid, start_time } = consumer;
    if (kind === 'kernel' && kernelId !== null) {
      const canOpen = consumer.paths.length && kernelOf(app.shell.currentWidget) !== kernelId;
      return [
        ...this.stopWork(kernelId),
        ...this.freeMemory(kernelId),
        ...(canOpen ? [this.open(kernelId)] : []),
        this.restart(kernelId),
        ...this.suspend(kernelId),
        this.shutDown(kernelId),
      ];
    }
    if (kind === 'terminal' && terminal && terminalOf(app.shell.currentWidget) !== terminal) {
      const open = () => openTerminal(this.context, terminal);
      return [this.action('open', words.trans.__('Open'), open, terminal)];
    }
    if (kind === 'background' && pid !== null && start_time !== null) {
      return [this.stop({ pid, start_time }, name)];
    }
    return [];
  }

  forProcess(process: ProcessUsage, { consumers }: Processes): IAction[] {
    const isHead = consumers.some(consumer => consumer.pid === process.pid);
    const name = this.context.words.trans.__('%1 (PID %2)', process.program, process.pid);
    if (isHead && ['kernel', 'server'].includes(process.kind)) {
      return [];
    }
    // An interactive shell ignores SIGTERM, so only force would end it.
    const needsForce = isHead && process.kind === 'terminal' && SHELL.test(process.program);
    return [this.stop(process, name, needsForce)];
  }

  open(kernelId: string): IAction {
    const label = this.context.words.trans.__('Open');
    return this.action('open', label, () => openKernel(this.context, kernelId), kernelId);
  }

  /** Gives no button where it could not help. With `name`, the label says which kernel it is for. */
  freeMemory(kernelId: string, name?: string): IAction[] {
    const { app, words } = this.context;
    const label = name ? words.trans.__('Free memory in %1', name) : words.trans.__('Free memory');
    const act = () => app.commands.execute(Commands.freeMemory, { kernelId });
    return this.canLookInside(kernelId) ? [this.action('free-memory', label, act, kernelId)] : [];
  }

  /** Whether the kernel is of a kind that can be inspected, and is free to answer. */
  canLookInside(kernelId: string): boolean {
    const { context } = this;
    const kernel = this.kernel(kernelId);
    return (
      isInspectable(context, kernel) &&
      !kernel?.running &&
      !kernel?.paused &&
      kernel?.state !== 'dead' &&
      !this.isWorking(kernelId)
    );
  }

  /** Saves its variables and shuts it down. With `name`, the label says which kernel it is for. */
  suspend(kernelId: string, name?: string): IAction[] {
    const { app, words } = this.context;
    const label = name ? words.trans.__('Suspend %1', name) : words.trans.__('Suspend');
    const act = () => app.commands.execute(Commands.suspend, { kernelId });
    return this.canSave(kernelId) ? [this.action('suspend', label, act, kernelId)] : [];
  }

  /** For one kernel, or else for each that is idle. */
  saveVariables(kernelId?: string | null): IAction[] {
    const { app, monitor, words } = this.context;
    const all = kernelId ? [kernelId] : (monitor.usage?.kernels.map(({ id }) => id) ?? []);
    const ids = all.filter(id => this.canSave(id));
    const act = async () => {
      for (const id of ids) {
        await app.commands.execute(Commands.saveVariables, { kernelId: id });
      }
    };
    return ids.length ? [this.action('save-variables', words.trans.__('Save variables'), act)] : [];
  }

  private canSave(kernelId: string): boolean {
    return isSaveable(this.context, this.kernel(kernelId)) && !this.isWorking(kernelId);
  }

  shutDown(kernelId: string): IAction {
    const { trans } = this.context.words;
    const act = async () => {
      const [suspend] = this.suspend(kernelId);
      const verbs = [...(suspend ? [trans.__('Suspend Instead')] : []), trans.__('Shut Down')];
      const answer = await chooseForKernel(this.context, kernelId, verbs, shutDownQuestion);
      if (answer) {
        await (answer === verbs.at(-1) ? endKernel(this.context, kernelId) : suspend?.run());
      }
    };
    return this.action('shut-down', trans.__('Shut down'), act, kernelId);
  }

  /** Ends what the guard has paused. It asks first only if a kernel's variables would be lost. */
  endPaused({ pid, program, is_kernel: isKernel, kernel_id: kernelId }: Pause): IAction {
    const { context } = this;
    const { api, monitor, words } = context;
    const { trans } = words;
    const ask = () => {
      const kernel = this.kernel(kernelId ?? '');
      const isPaused = monitor.usage?.guard.paused.some(pause => pause.pid === pid);
      return kernel && isPaused ? endPausedQuestion(kernel, words) : null;
    };
    const gone = trans.__('It is no longer paused, so there is nothing left to do.');
    const act = async () => {
      if (!isKernel || (await confirm(context, trans.__('End Kernel'), ask, gone))) {
        await api.endPaused(pid).catch(ignoreIfGone);
      }
    };
    const label = isKernel
      ? trans.__('End this kernel')
      : trans.__('End %1', shortened(program, 20));
    return this.action('end', label, act, String(pid));
  }

  /** An empty cell that leaves no trace counts as activity, as any cell would. */
  keepRunning(kernelId: string): IAction {
    const { app, words } = this.context;
    const act = async () => {
      const model = { id: kernelId, name: this.kernel(kernelId)?.name ?? '' };
      const kernel = app.serviceManager.kernels.connectTo({ model, handleComms: false });
      try {
        await kernel.requestExecute({ code: '', silent: true, store_history: false }).done;
      } finally {
        kernel.dispose();
      }
    };
    return this.action('keep-running', words.trans.__('Keep it running'), act, kernelId);
  }

  /** For a notebook whose kernel has been shut down. The new one is of the kind that it names. */
  startKernel(panel: NotebookPanel): IAction {
    const { app, words } = this.context;
    const { sessionContext } = panel;
    const act = async () => {
      // The page may not have noticed yet that the old session has ended.
      await app.serviceManager.sessions.refreshRunning();
      const name = panel.model?.defaultKernelName || undefined;
      await sessionContext.changeKernel({ name });
      panel.activate(); // The button is about to go, and would take the focus with it.
    };
    return this.action('start-kernel', words.trans.__('Start a kernel'), act);
  }

  saveAll(): IAction {
    const label = this.context.words.trans.__('Save all');
    return this.action('save-all', label, () => saveAll(this.context));
  }

  shutDownAll(label: string, chosen: (kernel: KernelUsage) => boolean): IAction {
    const { monitor, words } = this.context;
    return this.action('shut-down-all', label, async () => {
      // The list only shrinks while the dialog is open, so the user has seen every kernel in it.
      let listed = monitor.usage?.kernels ?? [];
      const narrow = () =>
        (listed = listed.flatMap(({ id }) => this.kernel(id) ?? []).filter(chosen));
      const ask = () => shutDownAllQuestion(narrow(), words);
      const canSave = narrow().some(({ id }) => this.canSave(id));
      const suspend = words.trans.__('Suspend Instead');
      const verbs = [...(canSave ? [suspend] : []), words.trans.__('Shut Down')];
      const answer = await choose(this.context, verbs, ask);
      for (const { id } of answer ? narrow() : []) {
        if (answer !== suspend) {
          await endKernel(this.context, id);
        } else if (this.canSave(id)) {
          await this.context.app.commands.execute(Commands.suspend, { kernelId: id });
        }
      }
    });
  }

  action(id: string, label: string, act: () => Promise<unknown>, target?: string): IAction {
    const failed = (error: Error) => showErrorMessage(label, error);
    return { id, label, target, run: () => void act().then(this.context.monitor.refresh, failed) };
  }

  /** With no cell to stop, an interrupt would only end the kernel's background programs. */
  private stopWork(kernelId: string): IAction[] {
    const kernel = this.kernel(kernelId);
    if (!this.isWorking(kernelId) || this.ignoredAnInterrupt(kernelId)) {
      return [];
    }
    if (kernel && worksInBackground(kernel)) {
      return kernel.program_count ? [this.stopProgram(kernelId)] : [];
    }
    return [this.interrupt(kernelId)];
  }

  interrupt(kernelId: string): IAction {
    const { app, words } = this.context;
    const label = words.trans.__('Interrupt');
    const act = async () => {
      const hasPrograms = this.kernel(kernelId)?.program_count;
      if (
        !hasPrograms ||
        (await confirmForKernel(this.context, kernelId, label, interruptQuestion))
      ) {
        await KernelAPI.interruptKernel(kernelId, app.serviceManager.serverSettings);
      }
    };
    return this.action('interrupt', label, act, kernelId);
  }

  private stopProgram(kernelId: string): IAction {
    const { api, words } = this.context;
    const act = async () => {
      const breakdown = await api.processes();
      const program = mainProgram(kernelId, breakdown);
      if (!program) {
        throw new Error(words.trans.__('It has already ended, so there is nothing left to do.'));
      }
      this.forProcess(program, breakdown)[0]?.run();
    };
    return this.action('stop-program', words.trans.__('Stop program'), act, kernelId);
  }

  private restart(kernelId: string): IAction {
    const label = this.context.words.trans.__('Restart');
    const act = async () => {
      if (await confirmForKernel(this.context, kernelId, label, restartQuestion)) {
        await restartKernel(this.context, kernelId);
      }
    };
    return this.action('restart', label, act, kernelId);
  }

  stop(process: ProcessId, name: string, needsForce = false): IAction {
    const { api, words } = this.context;
    const { trans } = words;
    const key = keyOf(process);
    const force = needsForce || askedToStop.has(key);
    const label = force ? trans.__('Force stop') : trans.__('Stop');
    const title = force ? trans.__('Force %1 to stop?', name) : trans.__('Stop %1?', name);
    let breakdown: Processes | null = null;
    const ask = async () => {
      breakdown = await api.processes().catch(() => null);
      const sentences = stopSentences(process, breakdown, words);
      return sentences && { title, sentences };
    };
    const act = async () => {
      if (await confirm(this.context, label, ask)) {
        await api.stopTree(process, force).catch(ignoreIfGone);
        // A descendant that outlives it gets a row of its own.
        const asked = [process, ...treeOf(process, breakdown?.processes ?? [])];
        asked.forEach(each => askedToStop.add(keyOf(each)));
      }
    };
    return this.action('stop', label, act, key);
  }

  private kernel(kernelId: string): KernelUsage | undefined {
    return findKernel(this.context, kernelId);
  }

  private isWorking(kernelId: string): boolean {
    return inspectionsOf(this.context).isDisturbing(kernelId)
      ? !!this.kernel(kernelId)?.running
      : !!this.kernel(kernelId)?.active;
  }

  private ignoredAnInterrupt(kernelId: string): boolean {
    const paused = this.context.monitor.usage?.guard.paused ?? [];
    return paused.some(pause => pause.kernel_id === kernelId && pause.interrupted);
  }
}

function ignoreIfGone(error: unknown): void {
  if (statusOf(error) !== 404) {
    throw error;
  }
}
