import { Notification, showErrorMessage } from '@jupyterlab/apputils';

import '../../style/inspection.css';
import { confirmForKernel } from '../actions/confirm';
import { Commands, type IContext } from '../model/context';
import { findKernel } from '../model/inspectable';
import { inspectionsOf } from '../model/inspections';
import { nameOf, shortened } from '../text/names';
import type { KernelUsage } from '../tokens';
import { afterDelete, afterFree, nothingToFree, whyItFailed } from './outcomes';
import { deleteQuestion, freeQuestion } from './questions';
import { isWorthFreeing, totalOf } from './sizes';

const SHOWN_MS = 10_000;

/** A second click on a kernel that is in here does nothing. */
const underWay = new Set<string>();

/** Finds the kernel's leftovers, asks, and frees the ones that the question listed. */
export function freeMemory(context: IContext, kernelId: string): Promise<void> {
  const { app, words } = context;
  const { trans } = words;
  const store = inspectionsOf(context);
  const name = nameOf(findKernel(context, kernelId)?.paths ?? [], words);
  const canShow = app.commands.hasCommand(Commands.show);
  const showVariables = () => void app.commands.execute(Commands.show, { kernelId });

  return oneAtATime(context, kernelId, trans.__('Could not free memory'), async () => {
    const inspection = await waitFor(store.inspect(kernelId));
    const { leftovers, variables } = inspection;
    if (!isWorthFreeing(leftovers)) {
      report(nothingToFree(name, inspection, words), 'info');
      return canShow ? showVariables() : undefined;
    }
    const question = (kernel: KernelUsage) => freeQuestion(kernel, leftovers, words);
    if (await confirmForKernel(context, kernelId, trans.__('Free Memory'), question)) {
      const freed = await waitFor(
        store.free(kernelId, { leftovers: leftovers.map(({ kind }) => kind) }),
      );
      const { message, asHoped } = afterFree(name, freed, totalOf(leftovers), words);
      const isInView = !!store.views.get(kernelId)?.offsetParent;
      const hasMore = canShow && !isInView && isWorthFreeing(variables);
      const next = { label: trans.__('Show variables'), callback: showVariables };
      report(message, asHoped ? 'success' : 'warning', hasMore ? [next] : []);
    }
  });
}

/** The list in the panel may be old, so this looks again before it asks. */
export function deleteVariable(context: IContext, kernelId: string, name: string): Promise<void> {
  const { words } = context;
  const { trans } = words;
  const store = inspectionsOf(context);
  const short = shortened(name);

  return oneAtATime(context, kernelId, trans.__('Could not delete %1', short), async () => {
    const { variables } = await waitFor(store.inspect(kernelId));
    const variable = variables.find(({ names }) => names.includes(name));
    if (!variable) {
      return report(trans.__('%1 is no longer in the list. Nothing was deleted.', short), 'info');
    }
    const question = (kernel: KernelUsage) => deleteQuestion(kernel, variable, words);
    if (await confirmForKernel(context, kernelId, trans.__('Delete'), question)) {
      const freed = await waitFor(store.free(kernelId, { variables: [name] }));
      const { message, asHoped } = afterDelete(name, freed, variable, words);
      report(message, asHoped ? 'success' : 'warning');
    }
  });
}

/** `failure` is the title of the dialog that says why `act` failed. */
async function oneAtATime(
  context: IContext,
  kernelId: string,
  failure: string,
  act: () => Promise<void>,
): Promise<void> {
  if (underWay.has(kernelId)) {
    return;
  }
  underWay.add(kernelId);
  try {
    await act();
  } catch (error) {
    void showErrorMessage(
      failure,
      whyItFailed(error, findKernel(context, kernelId), context.words),
    );
  } finally {
    underWay.delete(kernelId);
  }
}

/** A notification of progress could stay for good: JupyterLab loses a change that comes too soon. */
async function waitFor<T>(reply: Promise<T>): Promise<T> {
  document.body.toggleAttribute('data-jp-resource-waiting', true);
  try {
    return await reply;
  } finally {
    document.body.toggleAttribute('data-jp-resource-waiting', false);
  }
}

function report(
  message: string,
  type: Notification.TypeOptions,
  actions: Notification.IAction[] = [],
) {
  Notification.emit(message, type, { autoClose: SHOWN_MS, actions });
}
