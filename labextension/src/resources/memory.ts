import { isProtecting } from '../model/guard';
import { fraction } from '../text/format';
import { briefName, pausedName } from '../text/names';
import type { Words } from '../text/words';
import type { GuardState, MemoryUsage } from '../tokens';
import {
  column,
  comesBeforeMemory,
  highest,
  holds,
  inBytes,
  isShort,
  notableSwap,
  sizeFigure,
  unlessSame,
} from './helpers';
import type { Figures, IResource } from './resource';

/** The status bar shows the forecast once the limit is this near. */
const SOON_SECONDS = 600;
const NOTICEABLE_LAG_SECONDS = 2.5;

export const memory: IResource<MemoryUsage> = {
  main: { setting: 'showMemory' },

  lines(memory, words, all) {
    const { time = 0, processes_time: processesTime = time, guard } = all;
    const onGpu = heldThroughGpus(all);
    const nearer = all.process_limits?.find(each => comesBeforeMemory(each, memory));
    const { used, limit, level } = memory;
    const name = words.trans.__('Memory');
    const figures = words.format.bytesOfInWords(used, limit);
    const swap = notableSwap(memory);
    const inSwap = swap && words.trans.__('%1 more on disk (swap)', words.format.bytes(swap));
    const aside = [inSwap, outlook(memory, guard, words)].filter(Boolean).join(', ');
    const summary = `${name}: ${[figures, aside].filter(Boolean).join(', ')}`;
    const notes = [
      ...(guard?.paused ?? []).map(pause =>
        words.trans.__(
          '%1 is paused, because memory was about to run out.',
          pausedName(pause, words),
        ),
      ),
      ...(nearer
        ? [
            words.trans.__(
              'Each kernel or program can reserve only %1, so it may get a memory error before memory is full.',
              words.format.bytes(nearer.limit),
            ),
          ]
        : aboutLimitAndGuard(memory, guard, words)),
      ...(onGpu
        ? [
            words.trans.__(
              'Your work also holds %1 of it through the GPU. The memory guard cannot see that part.',
              words.format.bytes(onGpu),
            ),
          ]
        : []),
      ...caveats(memory, time - processesTime, onGpu, words),
    ];
    const line = { key: 'memory', name, figures, level, aside, summary, notes };
    return [{ ...line, fraction: fraction(used, limit), matters: true }];
  },

  statusItem(memory, words, { guard }) {
    const { trans, format } = words;
    const swap = notableSwap(memory);
    const inSwap = { text: trans.__('+ %1 swap', format.bytes(swap)), optional: true };
    // Under a limit, the status bar already shows a figure to stay below.
    const isOverGuarantee =
      memory.source === 'host' && (memory.used ?? 0) > (memory.guarantee ?? Infinity);
    return {
      key: 'memory',
      label: trans.__('Mem'),
      level: memory.level,
      gauge: fraction(memory.used, memory.limit),
      figures: [sizeFigure(memory.used, memory.limit, format), ...(swap ? [inSwap] : [])],
      note:
        outlook(memory, guard, words, SOON_SECONDS) ||
        (isOverGuarantee ? trans.__('only %1 guaranteed', format.bytes(memory.guarantee)) : ''),
    };
  },

  warnings(memory, words, all) {
    const { guard, gpus = [] } = all;
    if (gpus.some(gpu => gpu.shares_system_memory && gpu.level !== 'ok')) {
      return []; // It is the same memory, and the GPU's warning names what holds it.
    }
    const { trans, format } = words;
    const { used, limit, available, level, biggest_consumer: biggest } = memory;
    const growing = unlessSame(memory.fastest_growing, biggest);
    const figures = format.bytesOfInWords(used, limit);
    let state = trans.__('Memory is filling up: %1.', figures);
    if (used === null || limit === null) {
      state = words.unmeasured(trans.__('Memory'));
    } else if (isUnderPressure(memory)) {
      state = trans.__('macOS is short of memory, and Jupyter uses %1.', figures);
    } else if (squeezedByOthers(memory, heldThroughGpus(all))) {
      state = trans.__('Other programs leave only %1 of memory free.', format.bytes(available));
    } else if (used > limit) {
      state = trans.__('Memory is over its limit: %1.', figures);
    } else if (level === 'critical' && isShort(memory)) {
      state = trans.__('Memory is almost full: %1.', figures);
    }
    const killsServer = memory.oom_group && !words.remote && !hasSwapToSpare(memory);
    const mayEndKernel = (memory.kills && !hasSwapToSpare(memory)) || isProtecting(guard);
    const tellsRisk = level === 'critical' && isShort(memory) && mayEndKernel && !killsServer;
    let holder = biggest && holds(biggest, biggest.memory, words);
    if (biggest?.kind === 'other') {
      holder = trans.__('Other programs hold most of it.');
    } else if (biggest && growing) {
      const names = [briefName(growing, words), briefName(biggest, words)];
      holder = trans.__('%1 is growing, and %2 holds %3.', ...names, format.bytes(biggest.memory));
    }
    const sentences = [
      state,
      killsServer && trans.__('At the limit the whole server is killed, so save now.'),
      holder,
      tellsRisk && trans.__('If memory runs out, a kernel may lose its variables.'),
    ];
    const holders = { consumer: growing ?? biggest, biggest: growing && biggest };
    return [{ key: 'memory', level, sentences, ...holders, freeingHelps: true }];
  },

  charts(_, { trans, format }, history) {
    const [id, title] = ['memory_used', trans.__('Memory')];
    const swap = { label: trans.__('Swap'), values: column(history, 'memory_swap') };
    const used = { label: title, values: column(history, id) };
    return [
      {
        id,
        title,
        lines: notableSwap({ swap: highest(swap.values) }) ? [used, swap] : [used],
        ...inBytes(format),
        peaks: history.memory_peak,
        limits: column(history, 'memory_limit'),
        showsIncidents: true,
      },
    ];
  },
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
      : trans.__('This server keeps you under %1.', words.format.bytes(memory.limit)),
    trans.__('The memory guard is on: it stops work that is about to reach the limit.'),
  ];
}

function hasSwapToSpare({ swap_available: swap }: MemoryUsage): boolean {
  return notableSwap({ swap }) !== null;
}

function aboutLimit(memory: MemoryUsage, words: Words): string {
  const { trans } = words;
  const { source, kills } = memory;
  const limit = words.format.bytes(memory.limit);
  if (source === 'host') {
    return words.remote
      ? trans.__("The limit is its machine's memory.")
      : trans.__("The limit is this machine's memory.");
  }
  if (source === 'commit') {
    return trans.__(
      'The limit is the memory plus disk space that Windows uses as memory (the page file). At the limit, code gets a memory error, unless Windows can enlarge that file.',
    );
  }
  if (source !== 'cgroup') {
    const risk = trans.__('Going over may or may not stop your kernel.');
    return `${words.declaredLimit(source, limit)} ${risk}`;
  }
  return kills && !hasSwapToSpare(memory)
    ? trans.__('You may use up to %1. Going over stops a kernel or another program.', limit)
    : trans.__('You may use up to %1. Going over slows your work down.', limit);
}

/** Says what the figures alone would hide. `lag` is the age of the figures of processes. */
function caveats(memory: MemoryUsage, lag: number, onGpu: number, words: Words): string[] {
  const { trans, format, remote } = words;
  const [own, free] = [format.bytes(memory.own), format.bytes(memory.available)];
  const { guarantee, limit } = memory;
  return [
    memory.kills &&
      hasSwapToSpare(memory) &&
      trans.__(
        'Past the limit, memory is moved to disk (swap). That slows work down, and a kernel may be stopped after about %1 more.',
        format.bytes(memory.swap_available),
      ),
    memory.pressure !== null &&
      trans.__('As in Activity Monitor, memory that is compressed or moved to disk counts too.'),
    isUnderPressure(memory) && trans.__('macOS is short of memory, which slows everything down.'),
    guarantee !== null &&
      guarantee < (limit ?? Infinity) &&
      trans.__(
        'Your hub guarantees %1. If you use more and the machine runs short, your server may be stopped.',
        format.bytes(guarantee),
      ),
    memory.biggest_consumer?.kind === 'other' &&
      trans.__('Other programs hold most of it. This server uses %1.', own),
    squeezedByOthers(memory, onGpu) &&
      !isUnderPressure(memory) &&
      (memory.available_source === 'host' || memory.available_source === 'commit'
        ? trans.__('Other programs on the machine leave %1 free.', free)
        : trans.__('A limit shared with others leaves %1 free.', free)),
    memory.oom_group &&
      !remote &&
      trans.__('At the limit the whole server is killed, not just one kernel.'),
    lag >= NOTICEABLE_LAG_SECONDS &&
      trans.__('So many processes are running that their figures are %1 old.', format.roughly(lag)),
  ].filter(sentence => sentence !== false);
}

function heldThroughGpus({ gpus = [] }: Figures): number {
  const shared = gpus.filter(gpu => gpu.shares_system_memory);
  return shared.reduce((sum, gpu) => sum + (gpu.memory_own ?? 0), 0);
}

function isUnderPressure({ pressure }: MemoryUsage): boolean {
  return pressure === 'warning' || pressure === 'critical';
}

/** Whether programs outside our limit have taken more of the memory that it allows than we have. */
function squeezedByOthers({ used, limit, available }: MemoryUsage, onGpu: number): boolean {
  if (used === null || limit === null || available === null) {
    return false;
  }
  return limit - used - onGpu - available > Math.max(used, limit * 0.1);
}
