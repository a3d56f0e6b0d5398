import { ICommandPalette, Notification, showErrorMessage } from '@jupyterlab/apputils';

import type { Api } from '../model/api';
import { Commands, featurePlugin, type IContext } from '../model/context';
import { guardSwitch, type ISwitch, refusalSwitch } from './guard-switches';

export const guardPlugin = featurePlugin(
  'guard',
  "Adds the commands that switch the server's guard, and its refusal of allocations.",
  [ICommandPalette],
  (context, [palette]) => {
    addSwitch(context, Commands.toggleGuard, guardSwitch, enabled => ({ enabled }));
    addSwitch(context, Commands.toggleRefusal, refusalSwitch, on =>
      on ? { enabled: true, refuse_allocations: true } : { refuse_allocations: false },
    );
    for (const command of [Commands.toggleGuard, Commands.toggleRefusal]) {
      palette?.addItem({ command, category: context.words.trans.__('Resources') });
    }
  },
);

function addSwitch(
  { app, api, monitor, words }: IContext,
  command: string,
  describe: typeof guardSwitch,
  request: (on: boolean) => Parameters<Api['setGuard']>[0],
): void {
  const now = (): ISwitch => describe(monitor.usage?.guard, words);
  app.commands.addCommand(command, {
    label: () => now().label,
    caption: () => now().caption,
    isToggled: () => now().isOn,
    isEnabled: () => now().canSwitch,
    execute: async ({ enabled = !now().isOn }) => {
      try {
        const guard = await api.setGuard(request(enabled === true));
        monitor.refresh();
        Notification.info(describe(guard, words).state, { autoClose: 5000 });
      } catch (error) {
        await showErrorMessage(words.trans.__('Could not switch the guard'), error as Error);
      }
    },
  });
}
