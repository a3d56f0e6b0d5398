import type { EventOf, IScene } from '../message';
import type { IExplanation } from './explain';
import { causeInWords } from './memory-advice';

/** A gateway tells at most that the kernel died, so its last report is all the evidence. */
export function explainRemoteDeath(event: EventOf<'kernel_died'>, scene: IScene): IExplanation {
  const { trans, format } = scene.words;
  const { memory, last_memory_time: measured } = event;
  const lost = trans.__('Its variables were lost.');
  const died = `${trans.__('The remote kernel died.')} ${lost}`;
  const log = trans.__('Your administrator may find the reason in a log where it ran.');
  if (memory.used === null || measured === null) {
    const how = trans.__('It was not being measured, which the Resources panel can start.');
    return { headline: died, sentences: [how, log] };
  }
  const reading = trans.__(
    'It was using %1 when it last reported, %2 earlier.',
    format.bytesOfInWords(memory.used, memory.limit),
    format.roughly(Math.max(event.time - measured, 1)),
  );
  return event.probably_out_of_memory
    ? {
        headline: `${trans.__('The remote kernel probably ran out of memory.')} ${lost}`,
        sentences: [causeInWords(event, scene), reading, log],
      }
    : {
        headline: died,
        sentences: [reading, trans.__('Memory may have run out after that.'), log],
      };
}
