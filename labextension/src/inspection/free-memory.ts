import { showErrorMessage } from '@jupyterlab/apputils';

import { confirmForKernel } from '../actions/confirm';
import { Commands, type IContext } from '../model/context';
import { findKernel } from '../model/inspectable';
import { inspectionsOf } from '../model/inspections';
import { nameOf, shortened } from '../text/names';
import type { KernelUsage } from '../tokens';
import { Notice } from './notice';
import { afterDelete, afterFree, nothingToFree, whyItFailed } from './outcomes';
import { deleteQuestion, freeQuestion } from './questions';
import { isWorthFreeing, totalOf } from './sizes';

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

  return oneAtATime(context, kernelId, trans.__('Could not free memory'), async notice => {
    const looking = trans.__('Looking inside %1…', name);
    const inspection = await notice.during(store.inspect(kernelId), looking);
    const { leftovers, variables } = inspection;
    if (!isWorthFreeing(leftovers)) {
      notice.finish(nothingToFree(name, inspection, words), 'info');
      return canShow ? showVariables() : undefined;
    }
    notice.clear();
    const question = (kernel: KernelUsage) => freeQuestion(kernel, leftovers, words);
    if (await confirmForKernel(context, kernelId, trans.__('Free Memory'), question)) {
      const freeing = store.free(kernelId, { leftovers: leftovers.map(({ kind }) => kind) });
      const freed = await notice.during(freeing, trans.__('Freeing memory in %1…', name));
      const { message, asHoped } = afterFree(name, freed, totalOf(leftovers), words);
      const isInView = !!store.views.get(kernelId)?.offsetParent;
      const hasMore = canShow && !isInView && isWorthFreeing(variables);
      const next = { label: trans.__('Show variables'), callback: showVariables };
      notice.finish(message, asHoped ? 'success' : 'warning', hasMore ? [next] : []);
    }
  });
}

/** The list in the panel may be old, so this looks again before it asks. */
export function deleteVariable(context: IContext, kernelId: string, name: string): Promise<void> {
  const { words } = context;
  const { trans } = words;
  const store = inspectionsOf(context);
  const short = shortened(name);

  return oneAtATime(context, kernelId, trans.__('Could not delete %1', short), async notice => {
    const { variables } = await store.inspect(kernelId);
    const variable = variables.find(({ names }) => names.includes(name));
    if (!variable) {
      return notice.finish(
        trans.__('%1 is no longer in the list. Nothing was deleted.', short),
        'info',
      );
    }
    const question = (kernel: KernelUsage) => deleteQuestion(kernel, variable, words);
    if (await confirmForKernel(context, kernelId, trans.__('Delete'), question)) {
      const deleting = store.free(kernelId, { variables: [name] });
      const freed = await notice.during(deleting, trans.__('Deleting %1…', short));
      const { message, asHoped } = afterDelete(name, freed, variable, words);
      notice.finish(message, asHoped ? 'success' : 'warning');
    }
  });
}

/** `failure` is the title of the dialog that says why `act` failed. */
async function oneAtATime(
  context: IContext,
  kernelId: string,
  failure: string,
  act: (notice: Notice) => Promise<void>,
): Promise<void> {
  if (underWay.has(kernelId)) {
    return;
  }
  underWay.add(kernelId);
  const notice = new Notice();
  try {
    await act(notice);
  } catch (error) {
    void showErrorMessage(
      failure,
      whyItFailed(error, findKernel(context, kernelId), context.words),
    );
  } finally {
    notice.clear();
    underWay.delete(kernelId);
  }
}
