import { Notification, showErrorMessage } from '@jupyterlab/apputils';

import '../../style/inspection.css';
import { chooseForKernel, confirmForKernel } from '../actions/confirm';
import type { Variable } from '../model/api';
import { Commands, type IContext } from '../model/context';
import { findKernel } from '../model/inspectable';
import { inspectionsOf } from '../model/inspections';
import { nameOf, shortened } from '../text/names';
import type { KernelUsage } from '../tokens';
import { afterDelete, afterFree, stillHolds, whyItFailed } from './outcomes';
import { deleteQuestion, freeQuestion, holderQuestion } from './questions';
import { isWorthFreeing, mainHolder, totalOf } from './sizes';

const SHOWN_MS = 5000;

/** A second click on a kernel that is in here does nothing. */
const underWay = new Set<string>();

/** Looks inside the kernel, and offers what would free the most: a variable, or the leftovers. */
export function freeMemory(
  context: IContext,
  kernelId: string,
  onlyLeftovers = false,
): Promise<void> {
  const { words } = context;
  const { trans } = words;
  const store = inspectionsOf(context);
  const name = nameOf(findKernel(context, kernelId)?.paths ?? [], words);

  return oneAtATime(context, kernelId, trans.__('Could not free memory'), async () => {
    const inspection = await waitFor(store.inspect(kernelId));
    const { leftovers, variables } = inspection;
    const total = totalOf(leftovers);
    const holder = onlyLeftovers ? undefined : mainHolder(inspection);
    if (!holder && !isWorthFreeing(leftovers)) {
      return report(
        trans.__('%1 has no large variable, and nothing left over to free.', name),
        'info',
      );
    }
    if (holder) {
      const question = (kernel: KernelUsage) => holderQuestion(kernel, holder, leftovers, words);
      const verb = trans.__('Delete %1', shortened(holder.names[0] ?? '', 20));
      const others = [
        ...(isWorthFreeing(leftovers) ? [trans.__('Free What Is Left Over')] : []),
        ...(context.app.commands.hasCommand(Commands.show) ? [trans.__('Show Variables')] : []),
      ];
      const answer = await chooseForKernel(context, kernelId, [...others, verb], question);
      if (answer === verb) {
        return deleteNow(context, kernelId, holder);
      }
      if (answer === trans.__('Show Variables')) {
        return void context.app.commands.execute(Commands.show, { kernelId });
      }
      if (!answer) {
        return;
      }
    }
    const question = (kernel: KernelUsage) => freeQuestion(kernel, leftovers, words);
    if (await confirmForKernel(context, kernelId, trans.__('Free Memory'), question)) {
      const freed = await waitFor(
        store.free(kernelId, { leftovers: leftovers.map(({ kind }) => kind) }),
      );
      const { message, asHoped } = afterFree(name, freed, total, words);
      const biggest =
        variables[0] && isWorthFreeing([variables[0]]) && stillHolds(variables[0], words);
      report(biggest ? `${message} ${biggest}` : message, asHoped ? 'success' : 'warning');
    }
  });
}

async function deleteNow(
  context: IContext,
  kernelId: string,
  variable: Variable,
  name = variable.names[0] ?? '',
) {
  const freed = await waitFor(inspectionsOf(context).free(kernelId, { variables: [name] }));
  const { message, asHoped } = afterDelete(name, freed, variable, context.words);
  report(message, asHoped ? 'success' : 'warning');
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
      await deleteNow(context, kernelId, variable, name);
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

function report(message: string, type: Notification.TypeOptions) {
  Notification.emit(message, type, { autoClose: SHOWN_MS });
}
