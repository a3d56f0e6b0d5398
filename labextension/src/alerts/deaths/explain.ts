import type { IRemoteDeath } from '../../model/remote/kernels';
import { isShort } from '../../resources/helpers';
import { nameOf, shortened } from '../../text/names';
import type { Words } from '../../text/words';
import type { ResourceEvent, Usage } from '../../tokens';
import { explainKernelDeath, heldByOthers, lastSize } from './kernel';
import { explainRemoteDeath } from './remote-kernel';
import { type EventOf, type IExplanation, useLess, variablesWereLost, whyEnded } from './sentences';
import { explainServerDeath } from './server';

const TYPES = [
  'kernel_died',
  'kernel_culled',
  'process_killed',
  'kernel_interrupted',
  'output_discarded',
  'server_died',
] as const;
/** An event more than this long before the last reading is unrelated to the server's end. */
const LAST_SECONDS = 10;

type ServersIncident = EventOf<(typeof TYPES)[number]>;
export type Incident = ServersIncident | IRemoteDeath;

export function isIncident(event: ResourceEvent): event is ServersIncident {
  return TYPES.some(type => type === event.type);
}

export function kernelIdOf(event: Incident): string | null {
  return 'kernel_id' in event ? event.kernel_id : null;
}

export function explain(event: Incident, words: Words): IExplanation {
  switch (event.type) {
    case 'kernel_died':
      return explainKernelDeath(event, words);
    case 'kernel_culled':
      return culled(event, words);
    case 'process_killed':
      return processKilled(event, words);
    case 'kernel_interrupted':
      return interrupted(event, words);
    case 'output_discarded':
      return outputDiscarded(event, words);
    case 'server_died':
      return explainServerDeath(event, words);
    case 'remote_kernel_died':
      return explainRemoteDeath(event, words);
  }
}

/** Returns null if the server was stopped on request, or if nothing points to memory. */
export function explainVanishing(
  { time, memory }: Usage,
  events: ResourceEvent[],
  words: Words,
): IExplanation | null {
  const { trans, format } = words;
  const last = events.filter(event => event.time > time - LAST_SECONDS);
  const stop = last.find(event => event.type === 'server_stopping');
  const copy = trans.__(
    'Unsaved changes now exist only in this page. Copy them before you close or reload it.',
  );
  if (stop?.after_oom_kill) {
    return {
      headline: trans.__('The server was stopped just after a process ran out of memory.'),
      advice: [
        ...last.filter(isIncident).map(event => explain(event, words).headline),
        trans.__('Some systems, such as systemd, stop the whole server when that happens.'),
        copy,
      ],
    };
  }
  const isFull = memory.level === 'critical' && isShort(memory);
  const calm = !isFull && (memory.seconds_to_limit ?? Infinity) > 10;
  // A server that lived well past its limit shows that nothing enforces that limit.
  if (stop || calm || (memory.used ?? 0) > (memory.limit ?? 0) * 1.1) {
    return null;
  }
  return {
    headline: trans.__(
      'The server probably ran out of memory: it was using %1 when it stopped answering.',
      format.bytesOfInWords(memory.used, memory.limit),
    ),
    advice: [copy],
  };
}

function processKilled(event: EventOf<'process_killed'>, words: Words): IExplanation {
  const { trans, format } = words;
  const notebook = event.kernel_id === null ? null : nameOf(event.paths, words);
  const program = event.program ?? event.name;
  const worker = event.worker && notebook !== null;
  let victim = program ? shortened(program) : trans.__('A process');
  if (worker) {
    victim = event.ended_by_guard
      ? trans.__('a worker of %1', notebook)
      : trans.__('A worker of %1', notebook);
  } else if (notebook) {
    victim = trans.__('%1 (from %2)', shortened(victim, 24), shortened(notebook, 24));
  }
  let headline = event.certain
    ? trans.__('%1 was killed for lack of memory.', victim)
    : trans.__('%1 was probably killed for lack of memory.', victim);
  if (event.ended_by_guard) {
    headline = trans.__('The memory guard ended %1 as it ran out of memory.', victim);
  }
  const guardWouldHelp = event.certain && !event.ended_by_guard;
  const kept =
    notebook && event.ended_by_guard ? [trans.__("The notebook's variables were kept.")] : [];
  if (worker) {
    return {
      headline,
      advice: [
        trans.__('The cell may now wait for that worker forever.'),
        ...whyEnded(event, words),
        ...kept,
        trans.__('All workers share the limit of %1.', format.bytes(event.limit)),
        trans.__('If the cell is stuck, interrupt it, then try fewer workers or smaller tasks.'),
      ],
      guardWouldHelp,
    };
  }
  const advice = lastSize(event, words);
  if (!advice.length && event.limit !== null) {
    advice.push(trans.__('The limit was %1.', format.bytes(event.limit)));
  }
  advice.unshift(...whyEnded(event, words));
  advice.push(
    ...kept,
    trans.__('What it was writing may be incomplete.'),
    trans.__('Give it less data at a time, or free other memory before you run it again.'),
  );
  return { headline, advice, guardWouldHelp };
}

function culled(event: EventOf<'kernel_culled'>, words: Words): IExplanation {
  const { trans, format } = words;
  return {
    headline: trans.__(
      'The server shut down %1 after %2 of inactivity.',
      nameOf(event.paths, words),
      format.roughly(event.timeout),
    ),
    advice: [
      variablesWereLost(words),
      trans.__('To go on, start a kernel and run the cells again.'),
    ],
  };
}

function outputDiscarded(event: EventOf<'output_discarded'>, words: Words): IExplanation {
  const { trans } = words;
  return {
    headline: trans.__(
      'Some output of %1 was discarded to save memory.',
      nameOf(event.paths, words),
    ),
    advice: [
      trans.__('Its kernel was not stopped.'),
      trans.__(
        'The server was keeping that output for a tab that had disconnected, and memory was about to run out.',
      ),
      trans.__('Print less, or write long output to a file.'),
    ],
  };
}

function interrupted(event: EventOf<'kernel_interrupted'>, words: Words): IExplanation {
  const { trans } = words;
  return {
    headline: trans.__(
      'The memory guard interrupted %1 just before it ran out of memory.',
      nameOf(event.paths, words),
    ),
    advice: [
      trans.__('Its variables were kept.'),
      ...lastSize(event, words),
      ...heldByOthers(event, words),
      event.rule === 'refusals_ignored'
        ? trans.__('It went on after it was refused memory, so look for code that ignores errors.')
        : useLess(words),
    ],
  };
}
