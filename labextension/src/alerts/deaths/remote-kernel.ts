import type { IRemoteDeath, IRemoteKernel } from '../../model/remote/kernels';
import { briefAge, howToMeasure } from '../../model/remote/sentences';
import type { Words } from '../../text/words';
import type { Consumer } from '../../tokens';
import { type IWarning, mainWarnings } from '../messages';
import { type IExplanation, nameOf, useLess, variablesWereLost } from './sentences';

/** Growth that would have reached the limit this soon after the last report. */
const IMMINENT_SECONDS = 5;

export function remoteWarningsOf(remote: IRemoteKernel, words: Words): IWarning[] {
  const { kernel, reading, closed } = remote;
  // The page would never hear that such a warning had stopped being true.
  if (!reading || closed || reading.state === 'unloaded') {
    return [];
  }
  const age = briefAge(reading, words);
  const name = nameOf(kernel.paths, words);
  const consumer: Consumer = {
    kind: 'kernel',
    memory: reading.memory.own,
    cpu: null,
    name: kernel.name,
    kernel_id: kernel.id,
    paths: kernel.paths,
    terminal: null,
    pid: null,
    start_time: null,
    gpu_memory: null,
    threads: null,
    program: null,
    zombies: null,
  };
  return mainWarnings(reading, words.forRemote())
    .filter(({ level }) => level !== 'ok')
    .map(({ key, level, message }) => ({
      key: `${kernel.id} ${key}`,
      level,
      message: age
        ? words.trans.__('%1 (remote, %3): %2', name, message, age)
        : words.trans.__('%1 (remote): %2', name, message),
      consumer,
    }));
}

/** A gateway tells at most that the kernel died, so the last report is all the evidence. */
export function explainRemoteDeath(death: IRemoteDeath, words: Words): IExplanation {
  const { trans, format } = words;
  const { how, last } = death;
  const name = nameOf(death.paths, words);
  const askTheLog = trans.__("The gateway's log may say why.");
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
      'It could have filled the rest unseen, or the cause may have been something else.',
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
