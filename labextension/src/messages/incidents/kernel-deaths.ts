import { isShort } from '../../resources/helpers';
import { briefName, shortened } from '../../text/names';
import type { Words } from '../../text/words';
import type { EventOf, IScene } from '../message';
import type { IExplanation } from './explain';
import { guardSwitches, isOld, lastSize, whyEnded } from './figures';
import { adviseOnMemory } from './memory-advice';
import { explainRemoteDeath } from './remote-deaths';

type KernelDied = EventOf<'kernel_died'>;

export function explainKernelDeath(event: KernelDied, scene: IScene): IExplanation {
  const { words } = scene;
  const { trans } = words;
  if (event.cause === 'unknown') {
    return explainRemoteDeath(event, scene);
  }
  if (event.failed_to_start) {
    return {
      headline: trans.__('The kernel could not start (%1).', ending(event, words)),
      sentences: [
        trans.__('Check that its environment works, or choose another kernel.'),
        trans.__("The server's log may say why."),
      ],
    };
  }
  let said = endedOtherwise(event, words);
  if (event.cause === 'out_of_memory' || event.probably_out_of_memory) {
    said = ranOutOfMemory(event, scene);
  } else if (event.cause === 'crashed') {
    said = crashed(event, words);
  }
  const how = !event.remote && trans.__('It ended with %1.', ending(event, words));
  const headline = `${said.headline} ${trans.__('Its variables were lost.')}`;
  return { ...said, headline, sentences: [...said.sentences, how] };
}

/** A line that was only seen some time before is left to the caption, which says so. */
function certainLine({ line, cell }: KernelDied): number | null {
  return cell?.line_age === 0 ? line : null;
}

function ranOutOfMemory(event: KernelDied, scene: IScene): IExplanation {
  const { words } = scene;
  const { trans } = words;
  const { last_memory: last, limit, memory, biggest_other: other } = event;
  const certain = event.cause === 'out_of_memory';
  const line = certainLine(event);
  let headline = certain
    ? trans.__('The kernel died, because memory ran out.')
    : trans.__('The kernel was killed, probably for lack of memory.');
  if (event.allocation_refused) {
    headline = line
      ? trans.__('The kernel quit on line %1, when it was refused memory.', line)
      : trans.__('The kernel quit when it was refused memory.');
  }
  // An old size does not show how big the kernel had become.
  const most =
    last === null || isOld(event) ? (limit ?? Infinity) / 2 : last + (memory.available ?? 0);
  const wasSmall = (other?.memory ?? 0) > most;
  const { sentence, actions } = adviseOnMemory(event, scene);
  // The guard ends only what is growing, but the OOM killer may choose a kernel that is not.
  const couldBeSaved = event.ended_by_guard || (certain && !wasSmall);
  return {
    headline,
    sentences: [
      wasSmall && !actions.length ? otherHolder(event, words) : sentence,
      event.allocation_refused &&
        trans.__('Some libraries, such as Polars, quit instead of raising an error.'),
      event.signal_name === 'SIGTERM' &&
        trans.__('A program told it to stop, as some do when memory is short.'),
      ...whyEnded(event, words),
      ...lastSize(event, words),
    ],
    actions: [...(couldBeSaved ? guardSwitches(event.kernel_id, scene) : []), ...actions],
    isAboutMemory: true,
  };
}

function otherHolder({ biggest_other: other }: KernelDied, words: Words): string | null {
  const { trans, format } = words;
  const name =
    other?.kind === 'other' ? trans.__('Other programs') : other && briefName(other, words);
  return other?.memory ? trans.__('%1 held %2.', name, format.bytes(other.memory)) : null;
}

function crashed(event: KernelDied, words: Words): IExplanation {
  const { trans } = words;
  const line = certainLine(event);
  const module = event.deep_recursion ? null : event.crashed_in && shortened(event.crashed_in);
  let headline = line
    ? trans.__('The kernel crashed on line %1.', line)
    : trans.__('The kernel crashed.');
  if (module) {
    headline = line
      ? trans.__('The kernel crashed on line %1, inside %2.', line, module)
      : trans.__('The kernel crashed inside %1.', module);
  }
  return { headline, sentences: causeOfCrash(event, words) };
}

function causeOfCrash(event: KernelDied, { trans }: Words): string[] {
  const { full_disk: disk } = event;
  if (disk) {
    return [
      trans.__('%1 probably had no room for what it wrote.', disk),
      disk === '/dev/shm'
        ? trans.__(
            'That folder holds shared memory. Share less data between workers, or ask for a larger /dev/shm (in Docker, --shm-size).',
          )
        : trans.__('Make room there before you run it again.'),
    ];
  }
  if (event.deep_recursion) {
    return [trans.__('A function called itself too many times, so check where it should stop.')];
  }
  switch (event.signal_name) {
    case 'SIGILL':
      return [
        trans.__('A library was probably built for a different processor, so try another build.'),
      ];
    case 'SIGBUS':
      return [trans.__('A file that it was using was probably cut short, or a disk was full.')];
    case 'SIGABRT':
      return [
        trans.__('A library ended it after an error of its own, so try another version.'),
        trans.__(
          'One common cause is two copies of OpenMP, from mixing conda and pip packages. To see the message, run the same code as a script in a terminal.',
        ),
      ];
    default:
      return [trans.__('Check what that call is given, or try another version of the library.')];
  }
}

function endedOtherwise(event: KernelDied, words: Words): IExplanation {
  const { trans } = words;
  const line = certainLine(event);
  if (event.cause === 'exited') {
    return line
      ? {
          headline: trans.__('Line %1 told the kernel to exit.', line),
          sentences: [trans.__('To stop only the cell, raise an error instead.')],
        }
      : {
          headline: trans.__('The kernel exited by itself.'),
          sentences: [trans.__('Look for a call such as exit() in what it ran.')],
        };
  }
  const memory = isShort(event.memory)
    ? [trans.__('Memory was short at the time.'), otherHolder(event, words)]
    : [trans.__('Nothing shows that memory was the cause.')];
  return event.signal === null
    ? {
        headline: trans.__('The kernel was probably ended from outside.'),
        sentences: [
          ...memory,
          trans.__(
            'Windows gives that code when Task Manager or another program ends a process. A library can also exit with it.',
          ),
        ],
      }
    : { headline: trans.__('A program or an administrator killed the kernel.'), sentences: memory };
}

function ending(event: KernelDied, { trans }: Words): string {
  const code = event.exit_code ?? 0;
  // Windows' own codes are documented in hexadecimal.
  return event.signal === null
    ? trans.__('exit code %1', code > 0xffff ? `0x${code.toString(16).toUpperCase()}` : code)
    : (event.signal_name ?? trans.__('signal %1', event.signal));
}
