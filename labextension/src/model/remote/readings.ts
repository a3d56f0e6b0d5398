import type { Usage } from '../../tokens';
import type { IReport } from './report';

/** A remote kernel's figures, as they can be shown now. */
export interface IReading extends Pick<Usage, 'memory' | 'cpu' | 'gpus' | 'problems'> {
  seconds: number;
  /**
   * `resting` since its last cell ended, `stale` if it fell silent in the middle of one, or
   * `unloaded` if it will report no more.
   */
  state: 'live' | 'resting' | 'stale' | 'unloaded';
}

/** A kernel that is at work reports at least every 5 s. */
const STALE_AFTER_SECONDS = 12;

/** The latest report of one kernel. */
export class Readings {
  /** On this page's clock, in Unix seconds. */
  takenAt = 0;
  /** False from when the page stops listening to the kernel until it hears from it again. */
  heard = true;

  private offset = Infinity;

  /** `session` tells the kernel's process from the one that a restart brings. */
  constructor(
    public latest: IReport,
    readonly session = '',
    heardAt?: number,
  ) {
    this.add(latest, heardAt);
  }

  add(report: IReport, heardAt = Date.now() / 1000): void {
    // The quickest report ties the two clocks together, so one that was held up shows its true age.
    this.offset = Math.min(this.offset, heardAt - report.clock);
    this.takenAt = report.clock + this.offset;
    this.latest = report;
  }

  /** For when the next report is sure to be fresh, since either clock may have jumped meanwhile. */
  expectFresh(): void {
    this.offset = Infinity;
  }

  current(): IReading {
    const { memory, cpu, gpus, problems, running, unloaded } = this.latest;
    const seconds = Math.max(Date.now() / 1000 - this.takenAt, 0);
    if (running && seconds < STALE_AFTER_SECONDS) {
      return { memory, cpu, gpus, problems, seconds, state: 'live' };
    }
    // What was held is probably held still. A rate says nothing of later moments.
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
