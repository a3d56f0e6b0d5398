import type { IRemoteDeath } from '../remote/kernels';
import type { MemoryUsage, ResourceEvent } from '../tokens';
import type { Words } from '../words';
import { explainRemoteDeath } from './remote';
import { type IExplanation, nameOf, useLess, variablesAreGone } from './text';

type ServersIncident = Exclude<ResourceEvent, { type: 'level_changed' | 'server_stopping' }>;
export type Incident = ServersIncident | IRemoteDeath;
type Of<Type> = Extract<ResourceEvent, { type: Type }>;

export function isIncident(event: ResourceEvent): event is ServersIncident {
  return ['kernel_died', 'process_killed', 'kernel_interrupted', 'server_died'].includes(
    event.type,
  );
}

export function explain(event: Incident, words: Words): IExplanation {
  switch (event.type) {
    case 'kernel_died':
      return event.cause === 'out_of_memory' || event.probably_out_of_memory
        ? ranOutOfMemory(event, words)
        : endedOtherwise(event, words);
    case 'process_killed':
      return workerKilled(event, words);
    case 'kernel_interrupted':
      return interrupted(event, words);
    case 'server_died':
      return serverDied(event, words);
    case 'remote_kernel_died':
      return explainRemoteDeath(event, words);
  }
}

/** For a server that stopped answering, if its last reading suggests why. */
export function explainVanishing(memory: MemoryUsage, words: Words): IExplanation | null {
  const { trans, format } = words;
  const calm = memory.level !== 'critical' && (memory.seconds_to_limit ?? Infinity) > 10;
  // Well past a declared limit, and still alive: nothing enforces that one.
  if (calm || (memory.used ?? 0) > (memory.limit ?? 0) * 1.1) {
    return null;
  }
  return {
    headline: trans.__(
      'The server probably ran out of memory: it was using %1 when it stopped answering.',
      format.bytesOfInWords(memory.used, memory.limit),
    ),
    advice: [
      trans.__(
        'Unsaved changes now exist only in this page. Copy them before you close or reload it.',
      ),
    ],
    guardWouldHelp: false,
  };
}

function ranOutOfMemory(event: Of<'kernel_died'>, words: Words): IExplanation {
  const { trans, format } = words;
  const { last_memory: last, limit, memory } = event;
  const name = nameOf(event.paths, words);
  const what =
    event.cause === 'out_of_memory'
      ? trans.__('%1 ran out of memory', name)
      : trans.__('%1 was killed, probably for lack of memory', name);
  const onHost = event.limit_source === 'host';
  const advice = [variablesAreGone(words)];
  let headline = trans.__('%1.', what);
  if (last !== null && limit !== null) {
    const figures = [what, format.bytesBeside(last, limit), format.bytes(limit)];
    if ((memory.available ?? 0) > limit * 0.3) {
      // The last reading is far from the limit, and quoting it alone would make no sense.
      figures[1] = format.bytes(last);
      headline = onHost
        ? trans.__("%1: it jumped from %2 to all that was free of this machine's %3.", ...figures)
        : trans.__('%1: it jumped from %2 to the %3 that this server allows.', ...figures);
    } else {
      headline = onHost
        ? trans.__("%1: it was using %2 of this machine's %3.", ...figures)
        : trans.__('%1: it was using %2 of the %3 that this server allows.', ...figures);
    }
    const others = (memory.own ?? 0) - last;
    if (others > limit / 4) {
      advice.push(
        trans.__(
          'Other notebooks and processes held %1, so shutting some down will help.',
          format.bytes(others),
        ),
      );
    }
  }
  advice.push(useLess(words));
  return { headline, advice, guardWouldHelp: true };
}

function endedOtherwise(event: Of<'kernel_died'>, words: Words): IExplanation {
  const { trans } = words;
  const name = nameOf(event.paths, words);
  const how =
    event.signal === null
      ? trans.__('exit code %1', event.exit_code)
      : (event.signal_name ?? trans.__('signal %1', event.signal));
  const [headline, cause] = {
    crashed: [
      trans.__('%1 crashed (%2).', name, how),
      trans.__("That usually is a fault in a compiled library. The server's log may say which."),
    ],
    exited: [
      trans.__('The kernel of %1 exited by itself (%2).', name, how),
      trans.__("Its code may have asked to exit. If not, the server's log may say why."),
    ],
    killed: [
      trans.__('%1 was killed (%2).', name, how),
      trans.__(
        'A program or an administrator sent that signal. Nothing shows that memory was the cause.',
      ),
    ],
  }[event.cause as 'crashed' | 'exited' | 'killed'] as [string, string];
  return { headline, advice: [variablesAreGone(words), cause], guardWouldHelp: false };
}

function workerKilled(event: Of<'process_killed'>, words: Words): IExplanation {
  const { trans, format } = words;
  const limit = format.bytes(event.limit);
  if (event.kernel_id === null) {
    const headline = event.name
      ? trans.__(
          'The process %1 was killed, because memory reached its limit of %2.',
          event.name,
          limit,
        )
      : trans.__('A process was killed, because memory reached its limit of %1.', limit);
    return { headline, advice: [], guardWouldHelp: false };
  }
  return {
    headline: trans.__(
      'A worker of %1 ran out of memory and was killed. A pool that loses a worker often just hangs.',
      nameOf(event.paths, words),
    ),
    advice: [
      trans.__('All workers share the limit of %1.', limit),
      trans.__('If the cell hangs, interrupt it, then try fewer workers or smaller tasks.'),
    ],
    guardWouldHelp: true,
  };
}

function interrupted(event: Of<'kernel_interrupted'>, words: Words): IExplanation {
  const { trans, format } = words;
  return {
    headline: trans.__(
      'The guard interrupted %1 just before it ran out of memory. Its variables are intact.',
      nameOf(event.paths, words),
    ),
    advice: [
      trans.__(
        'They held %1, and that memory stays in use until you delete them or restart the kernel.',
        format.bytesOfInWords(event.last_memory, event.limit),
      ),
    ],
    guardWouldHelp: false,
  };
}

function serverDied(event: Of<'server_died'>, words: Words): IExplanation {
  const { trans, format } = words;
  const figures = format.bytesOfInWords(event.memory.used, event.memory.limit);
  const [biggest] = event.kernels;
  const sentences = [
    event.certain
      ? trans.__('Your last server was killed while it was using %1 of memory.', figures)
      : trans.__('Your last server probably ran out of memory: it was using %1.', figures),
  ];
  if (biggest?.memory) {
    sentences.push(
      trans.__('%1 held %2.', nameOf(biggest.paths, words), format.bytes(biggest.memory)),
    );
  }
  return { headline: sentences.join(' '), advice: [], guardWouldHelp: true };
}
