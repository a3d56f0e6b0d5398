import { isProtecting } from '../model/guard';
import { fraction } from '../text/format';
import { pausedName } from '../text/names';
import type { Words } from '../text/words';
import type { GuardState, MemoryUsage } from '../tokens';
import { column, holds, inBytes, oneLine, sizeFigure, unlessSame } from './helpers';
import type { IResource, IWarning } from './resource';

/** The status bar shows the forecast once the limit is this near. */
const SOON_SECONDS = 600;
const NOTICEABLE_LAG_SECONDS = 2.5;

export const memory: IResource<MemoryUsage> = {
  main: { setting: 'showMemory' },

  lines(memory, words, { time = 0, processes_time: processesTime = time, guard }) {
    const { used, limit, level } = memory;
    const name = words.trans.__('Memory');
    const figures = words.format.bytesOfInWords(used, limit);
    const aside = outlook(memory, guard, words);
    const summary = `${name}: ${[figures, aside].filter(Boolean).join(', ')}`;
    const notes = [
      ...(guard?.paused ?? []).map(pause =>
        words.trans.__(
          '%1 is paused, because memory was about to run out.',
          pausedName(pause, words),
        ),
      ),
      ...aboutLimitAndGuard(memory, guard, words),
      ...caveats(memory, time - processesTime, words),
    ];
    const line = { key: 'memory', name, figures, level, aside, summary, notes };
    return [{ ...line, fraction: fraction(used, limit), matters: true }];
  },

  statusItem: (memory, words, { guard }) => ({
    key: 'memory',
    label: words.trans.__('Mem'),
    level: memory.level,
    gauge: fraction(memory.used, memory.limit),
    figures: [sizeFigure(memory.used, memory.limit, words.format)],
    note: outlook(memory, guard, words, SOON_SECONDS),
  }),

  warnings(memory, words) {
    const { trans, format } = words;
    const { used, limit, available, level, biggest_consumer: biggest } = memory;
    const growing = unlessSame(memory.fastest_growing, biggest);
    const figures = format.bytesOfInWords(used, limit);
    let state = trans.__('Memory is filling up: %1.', figures);
    if (used === null || limit === null) {
      state = words.unmeasured(trans.__('Memory'));
    } else if (squeezedByOthers(memory)) {
      state = trans.__('Other programs leave only %1 of memory free.', format.bytes(available));
    } else if (level === 'critical') {
      state = trans.__('Memory is almost full: %1.', figures);
    }
    const killsServer = memory.oom_group && !words.remote;
    const sentences: IWarning['sentences'] = name => [
      state,
      biggest?.kind === 'other'
        ? trans.__('Other programs hold most of it.')
        : biggest && holds(name(biggest), biggest.memory, words),
      growing && trans.__('%1 is growing.', name(growing)),
      killsServer && trans.__('At the limit the whole server is killed: save now.'),
    ];
    const consumer = growing ?? biggest;
    return [
      {
        key: 'memory',
        level,
        sentences,
        consumer,
        biggest: growing && biggest,
        freeingHelps: true,
      },
    ];
  },

  charts: (_, { trans, format }, history) => [
    {
      ...oneLine(history, 'memory_used', trans.__('Memory')),
      ...inBytes(format),
      peaks: history.memory_peak,
      limits: column(history, 'memory_limit'),
      showsIncidents: true,
    },
  ],
};

/** A pause takes the place of the forecast, which comes from the growth that the pause stopped. */
function outlook(
  { seconds_to_limit: seconds }: MemoryUsage,
  guard: GuardState | undefined,
  { trans, format }: Words,
  within = Infinity,
): string {
  if (guard?.paused.length) {
    return trans.__('work paused');
  }
  return seconds === null || seconds > within
    ? ''
    : trans.__('full in about %1', format.roughly(seconds));
}

function aboutLimitAndGuard(memory: MemoryUsage, guard: GuardState | undefined, words: Words) {
  const { trans } = words;
  if (!isProtecting(guard)) {
    return [aboutLimit(memory, words)];
  }
  return [
    memory.enforced
      ? aboutLimit(memory, words)
      : trans.__('This server enforces the limit itself.'),
    trans.__('The guard stops work that is about to reach the limit.'),
  ];
}

function aboutLimit({ source, kills }: MemoryUsage, words: Words): string {
  const { trans } = words;
  if (source === 'host') {
    return words.remote
      ? trans.__("The limit is its machine's memory.")
      : trans.__("The limit is this machine's memory.");
  }
  if (source !== 'cgroup') {
    return words.declaredLimit(source, 'MEM_LIMIT');
  }
  return kills
    ? trans.__('Enforced by the container or job (cgroup): passing it kills a process.')
    : trans.__('Enforced by the container or job (cgroup): passing it slows work down.');
}

/** Says what the figures alone would hide. `lag` is the age of the figures of processes. */
function caveats(memory: MemoryUsage, lag: number, { trans, format, remote }: Words): string[] {
  const [own, free] = [format.bytes(memory.own), format.bytes(memory.available)];
  return [
    memory.biggest_consumer?.kind === 'other' &&
      trans.__('Other programs hold most of it. This server uses %1.', own),
    squeezedByOthers(memory) &&
      (memory.available_source === 'host'
        ? trans.__('Other programs on the machine leave %1 free.', free)
        : trans.__('A limit shared with others leaves %1 free.', free)),
    memory.oom_group &&
      !remote &&
      trans.__('At the limit the whole server is killed, not just one kernel.'),
    lag >= NOTICEABLE_LAG_SECONDS &&
      trans.__('So many processes are running that their figures are %1 old.', format.roughly(lag)),
  ].filter(sentence => sentence !== false);
}

/** Whether programs outside our limit have taken more of the memory that it allows than we have. */
function squeezedByOthers({ used, limit, available }: MemoryUsage): boolean {
  if (used === null || limit === null || available === null) {
    return false;
  }
  return limit - used - available > Math.max(used, limit * 0.1);
}
