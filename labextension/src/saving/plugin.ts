import { ICommandPalette, showErrorMessage } from '@jupyterlab/apputils';

import { Commands, featurePlugin } from '../model/context';
import { findKernel, isSaveable } from '../model/inspectable';
import { kernelOfCommand } from '../model/open-widgets';

export const savingPlugin = featurePlugin(
  'saved-variables',
  "Saves a kernel's variables to disk, and restores them.",
  [ICommandPalette],
  (context, [palette]) => {
    const { app, monitor, words } = context;
    const { trans } = words;
    const commands = [
      ['saveVariables', trans.__('Save Variables')],
      ['restartAndKeep', trans.__('Restart and Keep Variables')],
      ['suspend', trans.__('Suspend Kernel')],
    ] as const;
    for (const [name, label] of commands) {
      app.commands.addCommand(Commands[name], {
        label,
        isVisible: () => !!monitor.usage?.saved_changed_at,
        // An open menu would not notice that a cell has ended, so a busy kernel gets a message.
        isEnabled: args => isSaveable(context, findKernel(context, kernelOfCommand(app, args))),
        execute: args => {
          const kernelId = kernelOfCommand(app, args);
          return import('./save').then(
            flows => (kernelId ? flows[name](context, kernelId) : undefined),
            (error: Error) => showErrorMessage(label, error),
          );
        },
      });
      palette?.addItem({ command: Commands[name], category: trans.__('Resources') });
    }
    context.saves.follow();
    context.extraSections.push(async () => new (await import('./section')).SavesSection(context));
  },
);
