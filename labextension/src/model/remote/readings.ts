import type { Usage } from '../../tokens';
import type { IReport } from './report';

/** A remote kernel's figures, as they can be shown now. */
export interface IReading extends Pick<Usage, 'memory' | 'cpu' | 'gpus' | 'problems'> {
  seconds: number;
  /**
   * `resting`: its last cell has ended. `stale`: it stopped reporting during a cell. `unloaded`:
   * its extension was unloaded, so it will report no more.
   */
  state: 'live' | 'resting' | 'stale' | 'unloaded';
}

/** A kernel that is at work reports at least every 5 s. */
const STALE_AFTER_SECONDS = 12;

/** The latest report of one kernel. */
export class Readings {
  /** When the report was made, in Unix seconds on this page's clock. */
  takenAt = 0;
  /** This is false after a reload or a closed notebook, until the kernel's next message. */
  heard = true;

  private offset = Infinity;

  /** `session` changes when the kernel restarts. */
  constructor(
    public latest: IReport,
    readonly session = '',
    heardAt?: number,
  ) {
    this.add(latest, heardAt);
  }

  add(report: IReport, heardAt = Date.now() / 1000): void {
    // The least delayed report gives the offset between the clocks, so a late one shows its age.
    this.offset = Math.min(this.offset, heardAt - report.clock);
    this.takenAt = report.clock + this.offset;
    this.latest = report;
  }

  /** Call this when the next report is sure to be fresh, in case either clock has jumped. */
  expectFresh(): void {
    this.offset = Infinity;
  }

  current(): IReading {
    const { memory, cpu, gpus, problems, running, unloaded } = this.latest;
    const seconds = Math.max(Date.now() / 1000 - this.takenAt, 0);
    if (running && seconds < STALE_AFTER_SECONDS) {
      return { memory, cpu, gpus, problems, seconds, state: 'live' };
    }
    // Memory is probably still held, but old rates say nothing about the present.
    return {
      memory: { ...memory, seconds_to_limit: null },
      cpu: { ...cpu, used: null, throttled: null, level: 'ok' },
      gpus: gpus.map(gpu => ({ ...gpu, utilization: null, temperature: null, power: null })),
      problems,
      seconds,
      state: unloaded ? 'unloaded' : running ? 'stale' : 'resting',
    };
  }
}
