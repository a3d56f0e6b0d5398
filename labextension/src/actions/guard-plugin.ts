import { ICommandPalette, Notification, showErrorMessage } from '@jupyterlab/apputils';

import { Commands, featurePlugin, type IContext } from '../model/context';

export const guardPlugin = featurePlugin(
  'guard',
  "Adds the command that turns the server's guard on and off.",
  [ICommandPalette],
  addGuardCommand,
);

function addGuardCommand(context: IContext, [palette]: [ICommandPalette | null]): void {
  const { app, api, monitor } = context;
  const { trans } = context.words;
  app.commands.addCommand(Commands.toggleGuard, {
    label: trans.__('Interrupt Cells Before They Run Out of Memory'),
    caption: trans.__('The guard interrupts a runaway cell, so that its variables survive.'),
    isToggled: () => monitor.usage?.guard.enabled ?? false,
    isEnabled: () => monitor.usage?.guard.changeable ?? false,
    execute: async ({ enabled = !monitor.usage?.guard.enabled }) => {
      try {
        const guard = await api.setGuard(enabled === true);
        monitor.refresh();
        Notification.info(
          guard.enabled
            ? trans.__('The guard is on: it interrupts a cell that is about to run out of memory.')
            : trans.__('The guard is off.'),
          { autoClose: 5000 },
        );
      } catch (error) {
        await showErrorMessage(trans.__('Could not switch the guard'), error as Error);
      }
    },
  });
  palette?.addItem({ command: Commands.toggleGuard, category: trans.__('Resources') });
}
