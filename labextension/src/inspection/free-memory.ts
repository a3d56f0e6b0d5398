import { Notification, showErrorMessage } from '@jupyterlab/apputils';

import '../../style/inspection.css';
import { chooseForKernel, confirmForKernel } from '../actions/confirm';
import { restartKernel } from '../actions/kernels';
import type { Inspection, Variable } from '../model/api';
import { Commands, type IContext } from '../model/context';
import { findKernel } from '../model/inspectable';
import { inspectionsOf } from '../model/inspections';
import { nameOf, shortened } from '../text/names';
import type { KernelUsage } from '../tokens';
import { afterDelete, afterFree, stillHolds, whyItFailed } from './outcomes';
import { deleteQuestion, freeQuestion, holderQuestion, untracedQuestion } from './questions';
import { isWorthFreeing, mainHolder, toFree, totalOf, untraced } from './sizes';

const SHOWN_MS = 5000;

/** A second click on a kernel that is in here does nothing. */
const underWay = new Set<string>();

/** Looks inside the kernel, and offers what would free the most: a restart, a variable or the rest. */
export function freeMemory(
  context: IContext,
  kernelId: string,
  onlyLeftovers = false,
): Promise<void> {
  const { words } = context;
  const { trans } = words;

  return oneAtATime(context, kernelId, trans.__('Could not free memory'), async () => {
    const inspection = await waitFor(inspectionsOf(context).inspect(kernelId));
    const leftovers = toFree(inspection);
    const [holder, lost] = onlyLeftovers ? [] : [mainHolder(inspection), untraced(inspection)];
    const free = () => freeLeftovers(context, kernelId, inspection);
    if (!holder && !lost) {
      return free();
    }
    const choices = new Map<string, () => Promise<unknown>>();
    if (isWorthFreeing(leftovers)) {
      choices.set(trans.__('Free What Is Left Over'), free);
    }
    const { commands } = context.app;
    if (commands.hasCommand(Commands.show)) {
      choices.set(trans.__('Show Variables'), () => commands.execute(Commands.show, { kernelId }));
    }
    if (lost) {
      choices.set(trans.__('Restart'), () => restartKernel(context, kernelId));
    } else if (holder) {
      const verb = trans.__('Delete %1', shortened(holder.names[0] ?? '', 20));
      choices.set(verb, () => deleteNow(context, kernelId, holder));
    }
    const question = (kernel: KernelUsage) =>
      lost
        ? untracedQuestion(kernel, lost, words)
        : holderQuestion(kernel, holder!, leftovers, words);
    const answer = await chooseForKernel(context, kernelId, [...choices.keys()], question);
    await choices.get(answer ?? '')?.();
  });
}

async function freeLeftovers(context: IContext, kernelId: string, inspection: Inspection) {
  const { words } = context;
  const { trans } = words;
  const name = nameOf(findKernel(context, kernelId)?.paths ?? [], words);
  const all = toFree(inspection);
  if (!isWorthFreeing(all)) {
    const nothing = trans.__('%1 has no large variable, and nothing left over to free.', name);
    return report(nothing, 'info');
  }
  const unseen = all.filter(({ kind }) => kind !== 'widgets');
  const keep = trans.__('Free All But Widgets');
  const verbs =
    unseen.length === all.length
      ? [trans.__('Free Memory')]
      : [...(isWorthFreeing(unseen) ? [keep] : []), trans.__('Close Widgets and Free Memory')];
  const question = (kernel: KernelUsage) => freeQuestion(kernel, all, words);
  const answer = await chooseForKernel(context, kernelId, verbs, question);
  if (answer) {
    const chosen = answer === keep ? unseen : all;
    const request = { leftovers: chosen.map(({ kind }) => kind) };
    const freed = await waitFor(inspectionsOf(context).free(kernelId, request));
    const { message, asHoped } = afterFree(name, freed, totalOf(chosen), words);
    const [first] = inspection.variables;
    const biggest = first && isWorthFreeing([first]) && stillHolds(first, words);
    report(biggest ? `${message} ${biggest}` : message, asHoped ? 'success' : 'warning');
  }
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
