import { Notification } from '@jupyterlab/apputils';

import { confirmForKernel, tell } from '../actions/confirm';
import { endKernel, restartKernel } from '../actions/kernels';
import type { SaveResult } from '../model/api';
import type { IContext } from '../model/context';
import { findKernel } from '../model/inspectable';
import { nameOf } from '../text/names';
import type { KernelUsage } from '../tokens';
import { restoreNow } from './restore';
import { byReason, inHand, withProgress } from './transfer';

export function saveVariables(context: IContext, kernelId: string): Promise<void> {
  const { words } = context;
  const { trans, format } = words;
  return inHand(context, kernelId, trans.__('No variables were saved'), async () => {
    const { saved, skipped, size } = await save(context, kernelId, false);
    const name = nameOf(findKernel(context, kernelId)?.paths ?? [], words);
    const facts = [saved.length, format.bytes(size), name] as const;
    const done = trans._n(
      'Saved %1 variable (%2) of %3.',
      'Saved %1 variables (%2) of %3.',
      ...facts,
    );
    if (skipped.length) {
      const title = trans.__('Not everything was saved');
      await tell({ title, sentences: [done], items: byReason(skipped, words) });
    } else {
      Notification.success(done, { autoClose: 5000 });
    }
  });
}

export function suspend(context: IContext, kernelId: string): Promise<void> {
  const { words } = context;
  const { trans, format } = words;
  const name = nameOf(findKernel(context, kernelId)?.paths ?? [], words);
  return inHand(context, kernelId, trans.__('%1 was not suspended', name), async () => {
    const result = await saveBeforeEnding(context, kernelId, trans.__('Suspend Anyway'));
    if (result) {
      await endKernel(context, kernelId);
      const text = trans.__(
        'Suspended %1. Its variables (%2) are on disk.',
        name,
        format.bytes(result.size),
      );
      Notification.success(text, { autoClose: 5000 });
    }
  });
}

export function restartAndKeep(context: IContext, kernelId: string): Promise<void> {
  const { trans } = context.words;
  return inHand(
    context,
    kernelId,
    trans.__('Could not restart and keep the variables'),
    async () => {
      const result = await saveBeforeEnding(context, kernelId, trans.__('Restart Anyway'));
      if (result) {
        await restartKernel(context, kernelId);
        await restoreNow(context, kernelId, { id: result.id });
      }
    },
  );
}

function save(context: IContext, kernelId: string, keepEarlier: boolean): Promise<SaveResult> {
  const name = nameOf(findKernel(context, kernelId)?.paths ?? [], context.words);
  const title = context.words.trans.__('Saving the variables of %1', name);
  return withProgress(context, kernelId, title, context.api.save(kernelId, keepEarlier));
}

/** Returns the save only if the kernel may now be ended. Until then, no earlier save is lost. */
async function saveBeforeEnding(context: IContext, kernelId: string, verb: string) {
  const { api, words } = context;
  const { trans } = words;
  const result = await save(context, kernelId, true);
  const { skipped } = result;
  const question = (kernel: KernelUsage) => ({
    title: skipped.length
      ? trans.__('Not everything can be saved')
      : trans.__('%1 has work in the background', words.kernel(kernel)),
    sentences: [
      skipped.length ? trans.__('What is listed will be lost, and all else is saved.') : '',
      kernel.program_count ? trans.__('The programs that it started will be stopped.') : '',
    ],
    items: byReason(skipped, words),
  });
  const losesSome = skipped.length || findKernel(context, kernelId)?.program_count;
  if (losesSome && !(await confirmForKernel(context, kernelId, verb, question))) {
    return null;
  }
  const [{ saved }, { kernels }] = await Promise.all([api.saves(), api.usage()]);
  const savedAt = saved.find(({ id }) => id === result.id)?.time ?? 0;
  const { runs } = await api.runs({ since: savedAt });
  const hasRun = runs.some(run => run.kernel_id === kernelId && run.start > savedAt);
  if (!savedAt || hasRun || kernels.find(({ id }) => id === kernelId)?.running) {
    throw new Error(trans.__('A cell has run since the save began, so the kernel was kept.'));
  }
  // One that cannot be discarded stays listed in the panel.
  await Promise.allSettled(result.replaces.map(id => api.discard(id)));
  return result;
}
