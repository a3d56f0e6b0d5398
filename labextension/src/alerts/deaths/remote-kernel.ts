import type { IRemoteDeath } from '../../model/remote/kernels';
import { howToMeasure } from '../../model/remote/sentences';
import { nameOf } from '../../text/names';
import type { Words } from '../../text/words';
import { type IExplanation, useLess, variablesWereLost } from './sentences';

/** Memory is the likely cause if the last report forecast the limit within this time. */
const IMMINENT_SECONDS = 5;

/** A gateway tells at most that the kernel died, so the last report is all the evidence. */
export function explainRemoteDeath(death: IRemoteDeath, words: Words): IExplanation {
  const { trans, format } = words;
  const { how, last } = death;
  const name = nameOf(death.paths, words);
  const askTheLog = trans.__("Your administrator may find the reason in the gateway's log.");
  const [headline, outcome] = {
    told: [trans.__('The remote kernel of %1 died.', name), variablesWereLost(words)],
    found_restarted: [
      trans.__('The remote kernel of %1 died or was restarted while it was closed.', name),
      variablesWereLost(words),
    ],
    no_gateway: [
      trans.__('The gateway that runs the kernel of %1 stopped answering.', name),
      trans.__('The kernel may have died with it. If so, its variables were lost.'),
    ],
  }[how] as [string, string];
  if (!last || last.unloaded || last.memory.used === null) {
    const unmeasured = trans.__('It was not being measured.');
    return { headline, advice: [unmeasured, outcome, askTheLog, howToMeasure(words)] };
  }
  const { memory, seconds } = last;
  const reading = trans.__(
    'It was using %1 when it last reported, %2 earlier.',
    format.bytesOfInWords(memory.used, memory.limit),
    format.roughly(Math.max(seconds, 1)),
  );
  if (memory.level === 'ok' && (memory.seconds_to_limit ?? Infinity) >= IMMINENT_SECONDS) {
    const unseen = trans.__(
      'It may have run out of memory after that report, or the cause may have been something else.',
    );
    return { headline, advice: [reading, outcome, unseen, askTheLog] };
  }
  return how === 'told'
    ? {
        headline: trans.__('The remote kernel of %1 probably ran out of memory.', name),
        advice: [reading, outcome, useLess(words)],
      }
    : {
        headline,
        advice: [trans.__('Memory may have run out.'), reading, outcome, askTheLog],
      };
}
