import { Notification } from '@jupyterlab/apputils';

import type { IAction } from '../../actions';
import { findKernel } from '../../model/inspectable';
import { nameOf } from '../../text/names';
import type { GpuUsage } from '../../tokens';
import type { EventOf, IScene } from '../message';
import type { IExplanation } from './explain';
import { type IAdvice, tryAgain } from './memory-advice';
import { culprit } from './stops';

type GpuEvent = EventOf<'gpu_out_of_memory'>;

/** Less than this share of a GPU would rarely let a cell through. */
const NOTABLE_SHARE = 0.1;

export function gpuRanOut(event: GpuEvent, scene: IScene): IExplanation {
  const { usage, words } = scene;
  const { trans, format } = words;
  const { requested, gpu_available: free } = event;
  const who = culprit(event, words);
  const { gpus } = usage.remote_kernels.find(({ id }) => id === event.kernel_id) ?? usage;
  const gpu = gpus.find(({ label }) => label === event.gpu);
  const { sentence, actions } = (gpu && whoHoldsIt(event, gpu, scene)) ?? {
    sentence: trans.__('Free what the error still holds, and use smaller batches.'),
    actions: freeWhatTheErrorHolds(event, scene),
  };
  return {
    headline:
      requested !== null && free !== null && requested > free
        ? trans.__(
            '%1 asked the GPU for %2, and %3 was free.',
            who,
            format.bytes(requested),
            format.bytes(free),
          )
        : trans.__('%1 ran out of GPU memory.', who),
    assurance: trans.__('Your variables are safe.'),
    sentences: [sentence, trans.__("The error's traceback keeps the tensors that were in use.")],
    actions,
  };
}

/** The first that fits the present figures gives the advice. */
function whoHoldsIt(event: GpuEvent, gpu: GpuUsage, scene: IScene): IAdvice | null {
  const { actions, words } = scene;
  const { trans, format } = words;
  const { memory_total: total, memory_used: used, best_to_free: holder } = gpu;
  if (total === null || used === null) {
    return null;
  }
  const [free, requested] = [total - used, event.requested ?? 0];
  const helps = (size: number) => size >= total * NOTABLE_SHARE && size + free > requested;
  const freeOwn = freeWhatTheErrorHolds(event, scene);
  if (requested > total) {
    const sentence = trans.__('That is more than the whole GPU, so work in parts.');
    return { sentence, actions: freeOwn };
  }
  if (free > requested && free - (event.gpu_available ?? total) >= total * NOTABLE_SHARE) {
    const sentence = trans.__('The GPU has %1 free now.', format.bytes(free));
    return { sentence, actions: tryAgain(event, scene) };
  }
  const idle = findKernel(scene, holder?.kind === 'kernel' ? holder.kernel_id : null);
  if (idle && idle.id !== event.kernel_id && !idle.active && helps(holder?.gpu_memory ?? 0)) {
    const name = nameOf(idle.paths, words);
    return {
      sentence: trans.__('%1 holds %2 and is idle.', name, format.bytes(holder?.gpu_memory ?? 0)),
      actions: [
        ...actions.suspend(idle.id, name),
        { ...actions.shutDown(idle.id), label: trans.__('Shut down %1', name) },
        ...actions.freeMemory(idle.id, name),
        ...freeOwn,
      ],
    };
  }
  if (gpu.memory_own === null) {
    return null;
  }
  // A kernel's figure covers all GPUs, and a remote one has none.
  const own = Math.min(findKernel(scene, event.kernel_id)?.gpu_memory ?? total, gpu.memory_own);
  const sentence =
    used - own > own
      ? trans.__('Other work holds %1 of the GPU.', format.bytes(used - own))
      : trans.__('This notebook holds %1, so free some.', format.bytes(own));
  return { sentence, actions: [...freeOwn, ...actions.freeMemory(event.kernel_id)] };
}

/** It asks nothing first, since only the traceback and the libraries' caches go. */
function freeWhatTheErrorHolds({ kernel_id: kernelId }: GpuEvent, scene: IScene): IAction[] {
  const { actions, api, words } = scene;
  const { trans, format } = words;
  const act = async () => {
    const { gpu_freed: freed } = await api.free(kernelId, { leftovers: ['traceback'] });
    let outcome = trans.__("Cleared the error's traceback and the GPU's caches.");
    if (freed !== null) {
      outcome = freed
        ? trans.__('Freed %1 of GPU memory.', format.bytes(freed))
        : trans.__('Variables hold the rest of the GPU memory, so delete some.');
    }
    Notification.emit(outcome, freed === 0 ? 'info' : 'success', { autoClose: 5000 });
  };
  const action = actions.action('free-gpu', trans.__('Free GPU memory'), act, kernelId);
  return actions.canLookInside(kernelId) ? [action] : [];
}
