import type { TranslationBundle } from '@jupyterlab/translation';

import type { Connection, CpuUsage, GpuUsage, KernelUsage, Level, MemoryUsage } from '../tokens';
import { Format } from './format';

/** Sentences about the figures, shared by every view. */
export class Words {
  readonly format: Format;

  /**
   * `remote` is for figures that are a remote kernel's, and not this server's. `pathsInUse` gives
   * the paths of all that have a kernel, from which a name must be told apart.
   */
  constructor(
    readonly trans: TranslationBundle,
    readonly remote = false,
    private readonly pathsInUse: () => string[] = () => [],
  ) {
    this.format = new Format(trans);
  }

  forRemote(): Words {
    return new Words(this.trans, true, this.pathsInUse);
  }

  level(level: Level): string {
    const { trans } = this;
    return { ok: '', warning: trans.__('Warning'), critical: trans.__('Critical') }[level];
  }

  /** A kernel by its notebooks' names, never by its ID. Beyond `most` of them, the rest are counted. */
  kernel({ paths, name }: Pick<KernelUsage, 'paths' | 'name'>, most = 2): string {
    const { trans } = this;
    const notebooks = paths.filter(path => !CONSOLE_PATH.test(path));
    const names = (notebooks.length ? notebooks : paths).map(path => this.document(path, paths));
    if (names.length > most) {
      return trans._n('%2 and %1 other', '%2 and %1 others', names.length - 1, names[0]);
    }
    const last = names.pop() ?? trans.__('Kernel with no notebook (%1)', name);
    return names.length ? trans.__('%1 and %2', names.join(', '), last) : last;
  }

  /** A notebook or console, with as many of its folders as tell it from the others. */
  document(path: string, others: string[] = []): string {
    const consoleNumber = CONSOLE_PATH.exec(path)?.[1];
    if (consoleNumber) {
      return this.trans.__('Console %1', consoleNumber);
    }
    const rivals = [...this.pathsInUse(), ...others].filter(other => other !== path);
    const endings = path.split('/').map((_, index, parts) => parts.slice(-1 - index).join('/'));
    return endings.find(end => !rivals.some(other => `/${other}`.endsWith(`/${end}`))) ?? path;
  }

  memoryLimit(memory: MemoryUsage): string {
    if (memory.source === 'host') {
      return this.remote
        ? this.trans.__("The limit is its machine's memory.")
        : this.trans.__("The limit is this machine's memory.");
    }
    if (memory.source !== 'cgroup') {
      return this.declared(memory.source, 'MEM_LIMIT');
    }
    return memory.kills
      ? this.trans.__('Enforced by the container or job (cgroup): passing it kills a process.')
      : this.trans.__('Enforced by the container or job (cgroup): passing it slows work down.');
  }

  /** What the headline alone would hide. */
  memoryCaveats(memory: MemoryUsage): string[] {
    const { trans, format } = this;
    const { available } = memory;
    const caveats = [];
    if (memory.biggest_consumer?.kind === 'other') {
      caveats.push(
        trans.__('Other programs hold most of it. This server uses %1.', format.bytes(memory.own)),
      );
    }
    if (squeezedByOthers(memory)) {
      caveats.push(
        memory.available_source === 'host'
          ? trans.__('Other programs on the machine leave %1 free.', format.bytes(available))
          : trans.__('A limit shared with others leaves %1 free.', format.bytes(available)),
      );
    }
    if (memory.oom_group && !this.remote) {
      caveats.push(trans.__('At the limit the whole server is killed, not just one kernel.'));
    }
    return caveats;
  }

  /** Empty unless the figures that are summed over processes have fallen behind. */
  lag(seconds: number): string {
    return seconds < NOTICEABLE_LAG_SECONDS
      ? ''
      : this.trans.__(
          'So many processes are running that their figures are %1 old.',
          this.format.roughly(seconds),
        );
  }

  /** Empty unless a figure that is measured only now and then has grown old. */
  age(measuredAt: number | null, now: number): string {
    const seconds = now - (measuredAt ?? now);
    return seconds < NOTICEABLE_AGE_SECONDS
      ? ''
      : this.trans.__('This was measured %1 ago.', this.format.roughly(seconds));
  }

  /** For a resource that keeps its last level while it cannot be read. */
  unmeasured(name: string): string {
    return this.trans.__(
      '%1 cannot be measured now. It was near its limit at the last reading.',
      name,
    );
  }

  forecast({ seconds_to_limit: seconds }: MemoryUsage): string {
    return seconds === null ? '' : this.trans.__('full in about %1', this.format.roughly(seconds));
  }

  /** Empty unless the CPU limit has been holding work back. */
  throttling({ level, limit, throttled, busy_threads: threads }: CpuUsage): string {
    const { trans, format } = this;
    if (level === 'ok') {
      return '';
    }
    if (limit === null || throttled === null) {
      return this.unmeasured(trans.__('CPU'));
    }
    const cores = trans._n('%2 core', '%2 cores', limit === 1 ? 1 : 2, format.coreLimit(limit));
    return threads !== null && threads > Math.ceil(limit ?? 1)
      ? trans.__('%1 busy threads are sharing %2. Fewer workers would be faster.', threads, cores)
      : trans.__('Work is being slowed down by the limit of %1.', cores);
  }

  cpuUse({ used, limit }: Pick<CpuUsage, 'used' | 'limit'>): string {
    const figures = [this.format.cores(used, limit), this.format.coreLimit(limit)];
    return this.trans._n('%2 of %3 core', '%2 of %3 cores', limit === 1 ? 1 : 2, ...figures);
  }

  cpuLimit({ source }: CpuUsage): string {
    switch (source) {
      case 'host':
        return this.remote
          ? this.trans.__("The limit is its machine's cores.")
          : this.trans.__("The limit is this machine's cores.");
      case 'affinity':
        return this.trans.__('Enforced by CPU affinity: only these cores may be used.');
      case 'cgroup':
        return this.trans.__('Enforced by the container or job (cgroup): more work has to wait.');
      default:
        return this.declared(source, 'CPU_LIMIT');
    }
  }

  traffic(received: number | null, sent: number | null): string {
    return this.trans.__('%1 in, %2 out', this.format.rate(received), this.format.rate(sent));
  }

  gpuName({ label, name }: GpuUsage): string {
    return name ? this.trans.__('GPU %1 (%2)', label, name) : this.trans.__('GPU %1', label);
  }

  gpuUse(gpu: GpuUsage): string {
    const { trans, format } = this;
    const parts = [];
    if (gpu.utilization !== null) {
      parts.push(trans.__('%1 busy', format.percent(gpu.utilization)));
    }
    if (gpu.memory_total !== null) {
      parts.push(format.bytesOfInWords(gpu.memory_used, gpu.memory_total));
    }
    return parts.join(', ') || trans.__('not measured');
  }

  /** Why there are no fresh figures, and what to do. Empty while there are. */
  connection(connection: Connection, lastReading: number | undefined): string {
    const { trans } = this;
    switch (connection) {
      case 'live':
        return '';
      case 'connecting':
        return trans.__('Waiting for the first reading.');
      case 'missing':
        return trans.__(
          'The server extension is not enabled. Run "%1", then restart the server.',
          'jupyter server extension enable jupyter_resource_monitor',
        );
      case 'forbidden':
        return trans.__('The server refused to give its figures. You may need to log in again.');
      case 'stale':
        return lastReading === undefined
          ? trans.__('The server is not answering.')
          : trans.__(
              'No news from the server. This reading is from %1.',
              new Date(lastReading * 1000).toLocaleTimeString(),
            );
    }
  }

  private declared(source: MemoryUsage['source'], variable: string): string {
    if (source === 'slurm') {
      return this.trans.__('Requested from Slurm; not seen to be enforced.');
    }
    return source === 'environment'
      ? this.trans.__('Declared by the hub (%1); not seen to be enforced.', variable)
      : this.trans.__("Declared in the server's configuration; not seen to be enforced.");
  }
}

const NOTICEABLE_LAG_SECONDS = 2.5;
const NOTICEABLE_AGE_SECONDS = 10;
/** A console's path ends in `console-1-` and a UUID. */
const CONSOLE_PATH = /(?:^|\/)console-(\d+)-[0-9a-f-]{32,36}$/;

/** Whether others have taken more of our room than we have, on the machine or under a wider limit. */
export function squeezedByOthers({ used, limit, available }: MemoryUsage): boolean {
  if (used === null || limit === null || available === null) {
    return false;
  }
  return limit - used - available > Math.max(used, limit * 0.1);
}
