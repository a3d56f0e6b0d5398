import type { TranslationBundle } from '@jupyterlab/translation';

import type { Connection, CpuUsage, KernelUsage, Level, MemoryUsage } from '../tokens';
import { Format } from './format';

/** A console's path ends in `console-1-` and a UUID. */
const CONSOLE_PATH = /(?:^|\/)console-(\d+)-[0-9a-f-]{32,36}$/;

const SCHEDULERS: Record<string, string> = {
  slurm: 'Slurm',
  pbs: 'PBS',
  lsf: 'LSF',
  grid_engine: 'Grid Engine',
};

/** A kernel is named after its notebooks, or after its consoles if it has no notebook. */
export function namesakes(paths: string[]): string[] {
  const notebooks = paths.filter(path => !CONSOLE_PATH.test(path));
  return notebooks.length ? notebooks : paths;
}

/** Holds the translator, and the phrases that several views or resources use. */
export class Words {
  readonly format: Format;

  /**
   * `remote` makes sentences speak of a remote kernel instead of this server. `pathsInUse` gives
   * the paths of all notebooks with a kernel, so that two with one name can be told apart.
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

  /** Names a kernel by its notebooks. With more than `most`, it names one and counts the rest. */
  kernel({ paths, name }: Pick<KernelUsage, 'paths' | 'name'>, most = 2): string {
    const { trans } = this;
    const names = namesakes(paths).map(path => this.document(path, paths));
    if (names.length > most) {
      return trans._n('%2 and %1 other', '%2 and %1 others', names.length - 1, names[0]);
    }
    const last = names.pop() ?? trans.__('Kernel with no notebook (%1)', name);
    return names.length ? trans.__('%1 and %2', names.join(', '), last) : last;
  }

  /** Names a notebook or console, with as many folders as it takes to tell it from the others. */
  document(path: string, others: string[] = []): string {
    const consoleNumber = CONSOLE_PATH.exec(path)?.[1];
    if (consoleNumber) {
      return this.trans.__('Console %1', consoleNumber);
    }
    const rivals = [...this.pathsInUse(), ...others].filter(other => other !== path);
    const endings = path.split('/').map((_, index, parts) => parts.slice(-1 - index).join('/'));
    return endings.find(end => !rivals.some(other => `/${other}`.endsWith(`/${end}`))) ?? path;
  }

  /** A resource keeps its last level while it cannot be read, and this sentence says so. */
  unmeasured(name: string): string {
    return this.trans.__('%1 was near its limit, and cannot be measured now.', name);
  }

  /** Says who set a limit that nothing is known to enforce. */
  declaredLimit(source: MemoryUsage['source'], limit: string): string {
    if (source in SCHEDULERS) {
      return this.trans.__('Your job asked %1 for %2.', SCHEDULERS[source], limit);
    }
    return source === 'environment'
      ? this.trans.__('Your hub asks you to stay under %1.', limit)
      : this.trans.__("Jupyter's settings ask you to stay under %1.", limit);
  }

  cpuUse({ used, limit }: Pick<CpuUsage, 'used' | 'limit'>): string {
    const figures = [this.format.cores(used, limit), this.format.coreLimit(limit)];
    return this.trans._n('%2 of %3 core', '%2 of %3 cores', limit === 1 ? 1 : 2, ...figures);
  }

  traffic(received: number | null, sent: number | null): string {
    return this.trans.__('%1 in, %2 out', this.format.rate(received), this.format.rate(sent));
  }

  /** Says why there are no fresh figures and what to do, or nothing if they are fresh. */
  connection(connection: Connection, lastReading: number | undefined): string {
    const { trans } = this;
    switch (connection) {
      case 'live':
        return '';
      case 'connecting':
        return trans.__('Waiting for the first figures.');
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
              'The server has sent no new figures since %1.',
              new Date(lastReading * 1000).toLocaleTimeString(),
            );
    }
  }
}
