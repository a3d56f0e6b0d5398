import type { IRemoteDeath } from '../../model/remote/kernels';
import { howToMeasure } from '../../model/remote/sentences';
import type { Words } from '../../text/words';
import type { IExplanation } from './explain';

/** Memory is the likely cause if the last report forecast the limit within this time. */
const IMMINENT_SECONDS = 5;

/** A gateway tells at most that the kernel died, so the last report is all the evidence. */
export function explainRemoteDeath({ how, last }: IRemoteDeath, words: Words): IExplanation {
  const { trans, format } = words;
  const headline = {
    told: trans.__('The remote kernel died.'),
    found_restarted: trans.__('The remote kernel died or was restarted while it was closed.'),
    no_gateway: trans.__("The kernel's gateway stopped answering."),
  }[how];
  const more = [
    how === 'no_gateway'
      ? trans.__('The kernel may have died with it. If so, its variables were lost.')
      : trans.__('Its variables were lost.'),
    trans.__("Your administrator may find the reason in the gateway's log."),
  ];
  if (!last || last.unloaded || last.memory.used === null) {
    const unmeasured = trans.__('It was not being measured.');
    return { headline, sentences: [unmeasured, ...more, howToMeasure(words)] };
  }
  const { memory, seconds } = last;
  const reading = trans.__(
    'It was using %1 when it last reported, %2 earlier.',
    format.bytesOfInWords(memory.used, memory.limit),
    format.roughly(Math.max(seconds, 1)),
  );
  const wasShort =
    memory.level !== 'ok' || (memory.seconds_to_limit ?? Infinity) < IMMINENT_SECONDS;
  return wasShort && how === 'told'
    ? {
        headline: trans.__('The remote kernel probably ran out of memory.'),
        sentences: [reading, ...more],
      }
    : { headline, sentences: [reading, trans.__('Memory may have run out after that.'), ...more] };
}
