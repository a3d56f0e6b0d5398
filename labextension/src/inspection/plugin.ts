import { ICommandPalette, showErrorMessage } from '@jupyterlab/apputils';

import { Commands, featurePlugin } from '../model/context';
import { findKernel, isCodeForbidden, isInspectable } from '../model/inspectable';
import { kernelOfCommand, type MainWidget } from '../model/open-widgets';

export const freeMemoryPlugin = featurePlugin(
  'free-memory',
  "Adds Free Memory, and lists a kernel's variables in the panel.",
  [ICommandPalette],
  (context, [palette]) => {
    const { app, words } = context;
    const { trans } = words;
    const name = trans.__('Free Memory…');
    // Menus show no captions, so the label says why the command is disabled.
    const label = (args: object) => {
      const kernel = findKernel(context, kernelOfCommand(app, args));
      if (isCodeForbidden(context)) {
        return trans.__('Free Memory (Not Allowed on This Server)');
      }
      if (kernel && !isInspectable(context, kernel)) {
        return trans.__('Free Memory (Not for This Kind of Kernel)');
      }
      // A notebook knows its kernel's state sooner than the server's readings do.
      const widget: MainWidget | null = app.shell.currentWidget;
      const inFront = widget?.sessionContext?.session?.kernel;
      const isBusy = inFront?.id === kernel?.id && inFront?.status === 'busy';
      return kernel && (isBusy || kernel.paused || kernel.running)
        ? trans.__('Free Memory (Kernel Is Busy)')
        : name;
    };
    app.commands.addCommand(Commands.freeMemory, {
      label,
      isEnabled: args => !!kernelOfCommand(app, args) && label(args) === name,
      execute: args => {
        const kernelId = kernelOfCommand(app, args);
        return (
          kernelId &&
          import('./free-memory').then(
            ({ freeMemory }) => freeMemory(context, kernelId),
            (error: Error) => showErrorMessage(name, error),
          )
        );
      },
    });
    palette?.addItem({ command: Commands.freeMemory, category: trans.__('Resources') });
  },
);
