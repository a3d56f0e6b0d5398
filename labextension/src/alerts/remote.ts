import type { IRemoteDeath, IRemoteKernel } from '../remote/kernels';
import { howToMeasure } from '../remote/sentences';
import type { Consumer } from '../tokens';
import type { Words } from '../words';
import { type IExplanation, nameOf, useLess, variablesAreGone } from './text';
import { type IWarning, mainWarnings } from './warnings';

/** Growth that would have reached the limit this soon after the last report. */
const IMMINENT_SECONDS = 5;

export function remoteWarningsOf({ kernel, reading }: IRemoteKernel, words: Words): IWarning[] {
  if (!reading) {
    return [];
  }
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
      message: words.trans.__('%1 (remote): %2', nameOf(kernel.paths, words), message),
      consumer,
    }));
}

/** A gateway tells only that the kernel died, so the last report is all the evidence. */
export function explainRemoteDeath({ paths, last }: IRemoteDeath, words: Words): IExplanation {
  const { trans, format } = words;
  const name = nameOf(paths, words);
  const gone = variablesAreGone(words);
  const askTheLog = trans.__("The gateway's log may say why.");
  const tell = (headline: string, ...advice: string[]) => ({
    headline,
    advice: [gone, ...advice],
    guardWouldHelp: false,
  });
  if (!last || last.memory.used === null) {
    const headline = trans.__('The remote kernel of %1 died. It was not being measured.', name);
    return tell(headline, askTheLog, howToMeasure(words));
  }
  const { memory, seconds } = last;
  const figures = format.bytesOfInWords(memory.used, memory.limit);
  const age = format.roughly(Math.max(seconds, 1));
  if (memory.level !== 'ok' || (memory.seconds_to_limit ?? Infinity) < IMMINENT_SECONDS) {
    return tell(
      trans.__('%1 probably ran out of memory: its remote kernel was using %2.', name, figures),
      trans.__('That reading came %1 before its end was noticed.', age),
      useLess(words),
    );
  }
  return tell(
    trans.__('The remote kernel of %1 died. %2 earlier it was using %3.', name, age, figures),
    trans.__('One large allocation could have filled the rest unseen, or it may have crashed.'),
    askTheLog,
  );
}
