import { Dialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import { KernelAPI } from '@jupyterlab/services';
import { Widget } from '@lumino/widgets';

import { statusOf } from './api';
import { consumerName } from './consumer-words';
import type { IContext } from './context';
import type { Consumer, KernelUsage, Processes, ProcessUsage } from './tokens';

export interface IAction {
  id: string;
  label: string;
  run: () => void;
}

const MOST_SIGNALS = 20_000;

/** Those that were asked to stop, in any view. If they are still there, the next step is force. */
const askedToStop = new Set<string>();

/** What a user can do about a consumer. Whatever loses work asks first. */
export class Actions {
  constructor(private readonly context: IContext) {}

  for(consumer: Consumer, name = consumerName(consumer, this.context.words)): IAction[] {
    const { app, monitor, remote, words } = this.context;
    const { trans } = words;
    const { kind, kernel_id: kernelId, terminal, pid } = consumer;
    const actions: IAction[] = [];
    if (kind === 'kernel' && kernelId !== null) {
      if (consumer.paths.length) {
        actions.push(this.open(kernelId));
      }
      const active = monitor.usage?.kernels.find(kernel => kernel.id === kernelId)?.active;
      const elsewhere = remote.find(kernelId);
      // The server learns a remote kernel's state only now and then.
      if (elsewhere ? elsewhere.reading?.state !== 'resting' : active) {
        const { serverSettings } = app.serviceManager;
        actions.push(
          this.action('interrupt', trans.__('Interrupt'), () =>
            KernelAPI.interruptKernel(kernelId, serverSettings),
          ),
        );
      }
      actions.push(this.shutDown(name, kernelId, consumer));
    } else if (kind === 'terminal') {
      actions.push(
        this.action('open', trans.__('Open'), () =>
          app.commands.execute('terminal:open', { name: terminal }),
        ),
      );
    } else if (kind === 'background' && pid !== null) {
      actions.push(this.stop(consumer, name, force => this.stopTree(consumer, force)));
    }
    return actions;
  }

  forProcess(process: ProcessUsage, { consumers }: Processes): IAction[] {
    const isHead = consumers.some(consumer => consumer.pid === process.pid);
    const name = this.context.words.trans.__('%1 (PID %2)', process.name, process.pid);
    return isHead && ['kernel', 'server'].includes(process.kind)
      ? []
      : [this.stop(process, name, force => this.signal([process], force))];
  }

  open(kernelId: string): IAction {
    return this.action('open', this.context.words.trans.__('Open'), async () => {
      const [session] = await this.sessionsOf(kernelId);
      if (session) {
        const command = session.type === 'console' ? 'console:open' : 'docmanager:open';
        await this.context.app.commands.execute(command, { path: session.path });
      }
    });
  }

  shutDown(name: string, kernelId: string, held: Pick<Consumer, 'memory' | 'gpu_memory'>): IAction {
    const { trans, format } = this.context.words;
    const body = [
      trans.__('Its variables will be lost.'),
      held.memory ? trans.__('This frees about %1.', format.bytes(held.memory)) : '',
      held.gpu_memory
        ? trans.__('It also frees %1 of GPU memory.', format.bytes(held.gpu_memory))
        : '',
    ];
    return this.action('shut-down', trans.__('Shut down'), async () => {
      if (await confirm(trans.__('Shut down %1?', name), body.join(' '), trans.__('Shut Down'))) {
        await this.endKernel(kernelId);
      }
    });
  }

  saveAll(): IAction {
    const { app, words } = this.context;
    return this.action('save-all', words.trans.__('Save all'), () =>
      app.commands.execute('docmanager:save-all'),
    );
  }

  shutDownAll(label: string, chosen: (kernel: KernelUsage) => boolean): IAction {
    const { monitor, words } = this.context;
    const { trans, format } = words;
    const choose = () => monitor.usage?.kernels.filter(chosen) ?? [];
    return this.action('shut-down-all', label, async () => {
      const kernels = choose();
      const total = kernels.reduce((sum, kernel) => sum + (kernel.memory ?? 0), 0);
      const agreed = await confirm(
        trans._n('Shut down %1 kernel?', 'Shut down %1 kernels?', kernels.length),
        trans.__(
          'Their variables will be lost, as will a cell that is only waiting. This frees about %1.',
          format.bytes(total),
        ),
        trans.__('Shut Down'),
        kernels.map(kernel => `${words.kernel(kernel)} (${format.bytes(kernel.memory)})`),
      );
      // One may have been opened, or have started work, while the question stood.
      const still = agreed ? choose().filter(({ id }) => kernels.some(each => each.id === id)) : [];
      for (const { id } of still) {
        await this.endKernel(id);
      }
    });
  }

  action(id: string, label: string, act: () => Promise<unknown>): IAction {
    const failed = (error: Error) => showErrorMessage(label, error);
    return { id, label, run: () => void act().then(this.context.monitor.refresh, failed) };
  }

  private stop(
    subject: Pick<Consumer, 'pid' | 'start_time' | 'memory'>,
    name: string,
    send: (force: boolean) => Promise<void>,
  ): IAction {
    const { trans, format } = this.context.words;
    const key = `${subject.pid} ${subject.start_time}`;
    const force = askedToStop.has(key);
    const label = force ? trans.__('Force stop') : trans.__('Stop');
    return this.action('stop', label, async () => {
      const title = force ? trans.__('Force %1 to stop?', name) : trans.__('Stop %1?', name);
      const body = trans.__(
        'Whatever it has not saved will be lost. This frees up to %1.',
        format.bytes(subject.memory),
      );
      if (await confirm(title, body, label)) {
        await send(force);
        askedToStop.add(key);
      }
    });
  }

  /** The list is bounded, so a large tree takes several rounds. Its head goes last, to hold it together. */
  private async stopTree({ pid, start_time }: Consumer, force: boolean): Promise<void> {
    const signalled = new Set([pid]);
    for (let more = true; more;) {
      const { consumers, processes, omitted } = await this.context.api.processes();
      const row = consumers.find(each => each.pid === pid && each.start_time === start_time);
      const members = processes.filter(
        each => each.consumer_id === row?.id && !signalled.has(each.pid),
      );
      members.forEach(member => signalled.add(member.pid));
      await this.signal(members, force);
      more = omitted > 0 && members.length > 0 && signalled.size < MOST_SIGNALS;
      await new Promise(resolve => setTimeout(resolve, more ? 500 : 0));
    }
    await this.signal([{ pid: pid ?? 0, start_time: start_time ?? 0 }], force);
  }

  private async signal(
    processes: Pick<ProcessUsage, 'pid' | 'start_time'>[],
    force: boolean,
  ): Promise<void> {
    for (const process of processes) {
      await this.context.api.stopProcess(process, force).catch((error: unknown) => {
        if (statusOf(error) !== 404) {
          throw error;
        }
      });
    }
  }

  private async endKernel(kernelId: string): Promise<void> {
    // Through its session, or an open notebook would take it for a death.
    const { sessions, kernels } = this.context.app.serviceManager;
    const [session] = await this.sessionsOf(kernelId);
    await (session ? sessions.shutdown(session.id) : kernels.shutdown(kernelId));
  }

  private async sessionsOf(kernelId: string) {
    const { sessions } = this.context.app.serviceManager;
    await sessions.refreshRunning();
    return [...sessions.running()].filter(session => session.kernel?.id === kernelId);
  }
}

async function confirm(
  title: string,
  text: string,
  verb: string,
  items: string[] = [],
): Promise<boolean> {
  const body = new Widget();
  body.node.append(text);
  if (items.length) {
    const list = body.node.appendChild(document.createElement('ul'));
    items.forEach(item => list.appendChild(document.createElement('li')).append(item));
  }
  const buttons = [Dialog.cancelButton(), Dialog.warnButton({ label: verb })];
  return (await showDialog({ title, body, buttons, defaultButton: 0 })).button.accept;
}
