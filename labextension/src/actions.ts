import { Dialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import { KernelAPI } from '@jupyterlab/services';

import { consumerName } from './consumer-words';
import type { IContext } from './context';
import type { Consumer } from './tokens';

export interface IAction {
  id: string;
  label: string;
  run: () => void;
}

/** What a user can do about a consumer. Whatever loses work asks first. */
export class Actions {
  constructor(private readonly context: IContext) {}

  for(consumer: Consumer): IAction[] {
    const { monitor, words } = this.context;
    const { trans } = words;
    const { kind, kernel_id: kernelId, terminal } = consumer;
    const actions: IAction[] = [];
    const add = (id: string, label: string, act: () => Promise<unknown>) =>
      actions.push({ id, label, run: () => this.attempt(label, act) });

    if (kind === 'kernel' && kernelId !== null) {
      if (consumer.paths.length) {
        add('open', trans.__('Open'), () => this.openKernel(kernelId));
      }
      if (monitor.usage?.kernels.find(kernel => kernel.id === kernelId)?.active) {
        add('interrupt', trans.__('Interrupt'), () => this.interrupt(kernelId));
      } else {
        add('shut-down', trans.__('Shut down'), () => this.shutDown(consumer, kernelId));
      }
    } else if (kind === 'terminal') {
      const { commands } = this.context.app;
      add('open', trans.__('Open'), () => commands.execute('terminal:open', { name: terminal }));
    }
    return actions;
  }

  attempt(title: string, act: () => Promise<unknown>): void {
    act().then(this.context.monitor.refresh, (error: Error) => showErrorMessage(title, error));
  }

  async openKernel(kernelId: string): Promise<void> {
    const [session] = await this.sessionsOf(kernelId);
    if (session) {
      const command = session.type === 'console' ? 'console:open' : 'docmanager:open';
      await this.context.app.commands.execute(command, { path: session.path });
    }
  }

  private interrupt(kernelId: string): Promise<void> {
    return KernelAPI.interruptKernel(kernelId, this.context.app.serviceManager.serverSettings);
  }

  private async shutDown(consumer: Consumer, kernelId: string): Promise<void> {
    const { words } = this.context;
    const { trans, format } = words;
    const { button } = await showDialog({
      title: trans.__('Shut down %1?', consumerName(consumer, words)),
      body: trans.__(
        'Its variables will be lost. This frees about %1.',
        format.bytes(consumer.memory),
      ),
      buttons: [Dialog.cancelButton(), Dialog.warnButton({ label: trans.__('Shut Down') })],
      defaultButton: 0,
    });
    if (button.accept) {
      await this.endKernel(kernelId);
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
