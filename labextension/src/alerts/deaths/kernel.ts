import { isShort } from '../../resources/helpers';
import { consumerName, nameOf, shortened } from '../../text/names';
import type { Words } from '../../text/words';
import type { ResourceEvent } from '../../tokens';
import { type IExplanation, useLess, variablesWereLost, whyEnded } from './sentences';

type KernelDied = Extract<ResourceEvent, { type: 'kernel_died' }>;
type Measured = Extract<ResourceEvent, { last_memory: unknown }>;

/** A death is noticed up to 3 s after the last sample. A size older than this shows its age. */
const OLD_SECONDS = 5;

export function explainKernelDeath(event: KernelDied, words: Words): IExplanation {
  if (event.allocation_refused) {
    return abortedWhenRefused(event, words);
  }
  if (event.cause === 'out_of_memory' || event.probably_out_of_memory) {
    return ranOutOfMemory(event, words);
  }
  return event.failed_to_start ? failedToStart(event, words) : endedOtherwise(event, words);
}

/** Says how big the process last was. Returns no sentence if that is unknown. */
export function lastSize(event: Measured, { trans, format }: Words): string[] {
  const { last_memory: last, limit } = event;
  if (last === null || limit === null) {
    return [];
  }
  const onHost = event.limit_source === 'host';
  const sizes = [format.bytes(last), format.bytes(limit)];
  if (ageOf(event) > OLD_SECONDS) {
    const age = format.duration(ageOf(event));
    return [trans.__('It was last measured %3 earlier, at %1. The limit was %2.', ...sizes, age)];
  }
  if (event.limit_source === 'commit') {
    return [trans.__('It was using %1, and Windows had %2 for all programs.', ...sizes)];
  }
  if (jumped(event)) {
    return [
      onHost
        ? trans.__("It jumped from %1 to all that was free of this machine's %2.", ...sizes)
        : trans.__('It jumped from %1 to the %2 that this server allows.', ...sizes),
    ];
  }
  sizes[0] = format.bytesBeside(last, limit);
  return [
    onHost
      ? trans.__("It was using %1 of this machine's %2.", ...sizes)
      : trans.__('It was using %1 of the %2 that this server allows.', ...sizes),
  ];
}

/** Without this, a process that was far from the limit would seem to have had room. */
export function heldByOthers(event: Measured, words: Words): string[] {
  const others = sizeOfOthers(event);
  return others > (event.limit ?? Infinity) / 4 ? [othersHeld(others, words)] : [];
}

/** What the server's other processes held, or 0 if the size to subtract is unknown or old. */
function sizeOfOthers(event: Measured): number {
  const { last_memory: last, memory } = event;
  return last !== null && ageOf(event) <= OLD_SECONDS ? (memory.own ?? 0) - last : 0;
}

/** Names the biggest holder if it `crowded` the kernel out, and adds enough to reach the limit. */
function whoHeldTheRest(event: KernelDied, crowded: boolean, words: Words): string[] {
  if (!crowded) {
    return heldByOthers(event, words);
  }
  const { biggest_other: other, limit } = event;
  const rest = sizeOfOthers(event) - (other?.kind === 'other' ? 0 : (other?.memory ?? 0));
  const isNotable = rest > (limit ?? Infinity) / 10;
  return [...otherHolder(event, words), ...(isNotable ? [othersHeld(rest, words)] : [])];
}

function othersHeld(size: number, { trans, format }: Words): string {
  return trans.__('Your other notebooks and processes held %1.', format.bytes(size));
}

/** What the guard ends has been paused since it was measured, so its size is not out of date. */
function ageOf(event: Measured): number {
  const wasPaused = 'ended_by_guard' in event && event.ended_by_guard;
  return wasPaused ? 0 : event.time - (event.last_memory_time ?? event.time);
}

/** Whether the last reading was far from the limit, so that quoting it alone would make no sense. */
function jumped({ memory, limit }: Measured): boolean {
  return (memory.available ?? 0) > (limit ?? Infinity) * 0.3;
}

function ranOutOfMemory(event: KernelDied, words: Words): IExplanation {
  const { trans } = words;
  const { last_memory: last, limit, memory, biggest_other: other } = event;
  const name = nameOf(event.paths, words);
  const certain = event.cause === 'out_of_memory';
  // An old size does not show how big the kernel had become.
  const fresh = last !== null && ageOf(event) <= OLD_SECONDS;
  const most = fresh ? last + (memory.available ?? 0) : (limit ?? Infinity) / 2;
  const small = (other?.memory ?? 0) > most;
  const crowded = small || (other?.memory ?? 0) > (limit ?? Infinity) / 4;

  const advice = [
    ...whyEnded(event, words),
    ...lastSize(event, words),
    ...whoHeldTheRest(event, crowded, words),
  ];
  if (event.signal_name === 'SIGTERM') {
    advice.push(trans.__('A program told it to stop (SIGTERM), as some do when memory is short.'));
  }
  advice.push(
    // After a sentence about another notebook, "its" would seem to mean that one.
    crowded ? trans.__('The variables of %1 were lost.', name) : variablesWereLost(words),
    small ? trans.__('Make sure that memory is free before you run it again.') : useLess(words),
  );
  let headline = trans.__('%1 was killed, probably for lack of memory.', name);
  if (event.ended_by_guard) {
    headline = trans.__('The memory guard ended the kernel of %1 as it ran out of memory.', name);
  } else if (certain) {
    headline = small
      ? trans.__('%1 was killed because memory ran out.', name)
      : trans.__('%1 ran out of memory.', name);
  }
  return {
    headline,
    advice,
    guardWouldHelp: certain && !small && !event.ended_by_guard,
    // The guard ends only what is growing, but the OOM killer may choose a kernel that is not.
    refusalWouldHelp: event.ended_by_guard || (certain && !small),
    crowdedOutBy: crowded ? other?.kernel_id : null,
  };
}

function abortedWhenRefused(event: KernelDied, words: Words): IExplanation {
  const { trans } = words;
  return {
    headline: trans.__(
      'The kernel of %1 quit when it was refused memory.',
      nameOf(event.paths, words),
    ),
    advice: [
      variablesWereLost(words),
      trans.__('Some libraries, such as Polars, quit instead of raising an error.'),
      useLess(words),
    ],
  };
}

function otherHolder({ biggest_other: other }: KernelDied, words: Words): string[] {
  const { trans, format } = words;
  if (!other?.memory) {
    return [];
  }
  const name =
    other.kind === 'other' ? trans.__('Other programs') : shortened(consumerName(other, words));
  return [trans.__('%1 held %2.', name, format.bytes(other.memory))];
}

function failedToStart(event: KernelDied, words: Words): IExplanation {
  const { trans } = words;
  const name = nameOf(event.paths, words);
  return {
    headline: trans.__('The kernel of %1 could not start (%2).', name, ending(event, words)),
    advice: [
      trans.__("The server's log may say why."),
      trans.__('Check that its environment is installed and works, or choose another kernel.'),
    ],
  };
}

function endedOtherwise(event: KernelDied, words: Words): IExplanation {
  const { trans } = words;
  const what = [nameOf(event.paths, words), ending(event, words)];
  const tell = (headline: string, ...causes: string[]) => ({
    headline,
    advice: [variablesWereLost(words), ...causes],
  });
  if (event.cause === 'crashed') {
    return tell(trans.__('%1 crashed (%2).', ...what), ...causeOfCrash(event, words));
  }
  if (event.cause === 'exited') {
    return tell(
      trans.__('The kernel of %1 exited by itself (%2).', ...what),
      trans.__("Its code may have asked to exit. If not, the server's log may say why."),
    );
  }
  const memory = !isShort(event.memory)
    ? [trans.__('Nothing shows that memory was the cause.')]
    : [trans.__('Memory was short at the time.'), ...otherHolder(event, words)];
  if (event.signal === null) {
    return tell(
      trans.__('%1 was probably ended from outside (%2).', ...what),
      trans.__(
        'Windows gives that code when Task Manager or another program ends a process. A library can also exit with it.',
      ),
      ...memory,
    );
  }
  return tell(
    trans.__('%1 was killed (%2).', ...what),
    trans.__('A program or an administrator ended it.'),
    ...memory,
  );
}

function causeOfCrash({ signal_name: signal, full_disk: disk }: KernelDied, { trans }: Words) {
  if (disk) {
    return [
      trans.__('The likely cause is that %1 had no room for what it wrote.', disk),
      disk === '/dev/shm'
        ? trans.__(
            'That folder holds shared memory. Share less data between workers, or ask for a larger /dev/shm (in Docker, --shm-size).',
          )
        : trans.__('Make room there before you run it again.'),
    ];
  }
  return [
    signal === 'SIGBUS'
      ? trans.__(
          'That usually means that a file it was using was cut short, or that a disk or the shared memory (/dev/shm) was full.',
        )
      : trans.__(
          "The usual cause is a bug in a library that it used. The server's log may say which.",
        ),
  ];
}

function ending(event: KernelDied, { trans }: Words): string {
  const code = event.exit_code ?? 0;
  // Windows' own codes are documented in hexadecimal.
  return event.signal === null
    ? trans.__('exit code %1', code > 0xffff ? `0x${code.toString(16).toUpperCase()}` : code)
    : (event.signal_name ?? trans.__('signal %1', event.signal));
}
