import { locate, placeOfEvent } from '../../cells/find';
import { runAgain } from '../../cells/reveal';
import { isRefusing } from '../../model/guard';
import { findKernel } from '../../model/inspectable';
import { shortened } from '../../text/names';
import type { Words } from '../../text/words';
import type { EventOf, IScene, IWords } from '../message';
import type { IExplanation } from './explain';
import { guardSwitches, lastSize, whyEnded } from './figures';
import { adviseOnMemory, type CellEvent, largeRequest } from './memory-advice';

export function refused(event: EventOf<'allocation_refused'>, scene: IScene): IExplanation {
  const { words } = scene;
  const { trans, format } = words;
  const who = culprit(event, words);
  const stop = isStillRunning(event, scene) ? [scene.actions.interrupt(event.kernel_id)] : [];
  if (event.rule === 'output_too_large') {
    return {
      headline: trans.__('The cell printed more than memory can hold.'),
      sentences: [trans.__('Some output was lost, so print less, or write it to a file.')],
      actions: stop,
      isAboutMemory: true,
    };
  }
  if (event.rule === 'refusals_ignored') {
    return {
      headline: trans.__('%1 was refused memory many times.', who),
      sentences: [trans.__('It catches those errors, so its results may be incomplete.')],
      actions: stop,
      isAboutMemory: true,
    };
  }
  const { sentence, actions, options = [] } = adviseOnMemory(event, scene);
  const [asked, free] = [format.bytes(event.requested), format.bytes(event.available)];
  const isOneRequest = largeRequest(event) > event.available && asked !== free;
  return {
    headline: isOneRequest
      ? trans.__('%1 asked for %2, and %3 was free.', who, asked, free)
      : trans.__('%1 was stopped before memory ran out.', who),
    assurance: trans.__('Your variables are safe.'),
    sentences: [sentence, ...lastSize(event, words)],
    actions,
    options: [...options, ...(largeRequest(event) ? withoutTheCheck(event, scene) : [])],
    isAboutMemory: true,
  };
}

export function interrupted(event: EventOf<'kernel_interrupted'>, scene: IScene): IExplanation {
  const { words } = scene;
  const { trans } = words;
  const headline = trans.__('%1 was interrupted before memory ran out.', culprit(event, words));
  if (isStillRunning(event, scene)) {
    const waiting = trans.__(
      'It has not stopped yet, as when a library is in the middle of a call.',
    );
    return { headline, sentences: [waiting], isAboutMemory: true };
  }
  const { sentence, actions, options = [] } = adviseOnMemory(event, scene);
  const ignored = event.rule === 'refusals_ignored';
  return {
    headline,
    assurance: trans.__('Your variables are safe.'),
    sentences: [
      ignored && trans.__('It went on after being refused, so look for code that ignores errors.'),
      sentence,
      ...lastSize(event, words),
    ],
    actions,
    options,
    isAboutMemory: true,
  };
}

export function processKilled(event: EventOf<'process_killed'>, scene: IScene): IExplanation {
  const { words } = scene;
  const { trans } = words;
  const program = event.program ?? event.name;
  const isWorker = event.worker && event.kernel_id !== null;
  const who = isWorker ? trans.__('A worker') : shortened(program ?? trans.__('A process'));
  let headline = event.certain
    ? trans.__('%1 was killed for lack of memory.', who)
    : trans.__('%1 was probably killed for lack of memory.', who);
  if (event.ended_by_guard) {
    headline = trans.__('%1 was ended before memory ran out.', who);
  }
  const advice = isWorker
    ? adviseOnMemory(event, scene)
    : {
        sentence: trans.__('Give it less data at a time, or free other memory first.'),
        actions: [],
      };
  return {
    headline,
    sentences: [
      advice.sentence,
      isWorker
        ? trans.__('The cell may wait for that worker for ever.')
        : trans.__('What it was writing may be incomplete.'),
      ...whyEnded(event, words),
      ...lastSize(event, words),
    ],
    actions: [
      ...(isWorker && isStillRunning(event, scene)
        ? [scene.actions.interrupt(event.kernel_id!)]
        : []),
      ...advice.actions,
      ...(event.certain && !event.ended_by_guard ? guardSwitches(null, scene) : []),
    ],
    isAboutMemory: true,
  };
}

export function culled(event: EventOf<'kernel_culled'>, scene: IScene): IExplanation {
  const { trans, format } = scene.words;
  const { kernel_id: kernelId, paths } = event;
  const panel = locate({ kernelId, paths, cell: null, line: null }, scene)?.panel;
  const hasKernel = scene.usage.kernels.some(kernel =>
    kernel.paths.some(each => paths.includes(each)),
  );
  return {
    headline: trans.__(
      'The kernel was shut down after %1 of inactivity.',
      format.roughly(event.timeout),
    ),
    sentences: [trans.__('Its variables were lost, so run the cells again.')],
    actions: panel && !hasKernel ? [scene.actions.startKernel(panel)] : [],
  };
}

export function outputDiscarded({ words: { trans } }: IScene): IExplanation {
  return {
    headline: trans.__('Some output was discarded to save memory.'),
    sentences: [
      trans.__('Print less, or write long output to a file.'),
      trans.__('The server was keeping it for a tab that had disconnected. The kernel went on.'),
    ],
    isAboutMemory: true,
  };
}

function isStillRunning(event: CellEvent, scene: IScene): boolean {
  const since = findKernel(scene, event.kernel_id)?.running?.since ?? Infinity;
  return since < event.time && !event.cell?.has_stopped;
}

/** A line that was only seen some time before is left to the caption, which says so. */
export function culprit({ line, cell }: CellEvent, { trans }: Words): string {
  if (line && cell?.line_age === 0) {
    return trans.__('Line %1', line);
  }
  return cell ? trans.__('The cell') : trans.__('The kernel');
}

function withoutTheCheck(
  event: EventOf<'allocation_refused'>,
  scene: IScene,
): NonNullable<IWords['options']> {
  const { usage, api, actions, words } = scene;
  const { kernel_id: kernelId, paths } = event;
  const { panel, cell } = locate({ kernelId, paths, ...placeOfEvent(event) }, scene) ?? {};
  if (!panel || !cell || !isRefusing(usage.guard) || !usage.guard.changeable) {
    return [];
  }
  const text = words.trans.__(
    'Skipping the check helps only if most of that memory stays unused, as in a sparse np.zeros. Otherwise the kernel may lose its variables.',
  );
  const act = () => api.skipCheck(kernelId).then(() => runAgain(panel, cell));
  const action = actions.action('unchecked', words.trans.__('Run without the check'), act);
  // The server skips the check for the next cell, which in a busy kernel may be another.
  return [{ text, action, disabled: findKernel(scene, kernelId)?.state !== 'idle' }];
}
