import type { TranslationBundle } from '@jupyterlab/translation';

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;
const TIB = 2 ** 40;
export const UNKNOWN = '–';

/** Formats figures, with units in the user's language. */
export class Format {
  constructor(private readonly trans: TranslationBundle) {}

  /** `940 MiB`, `1.6 GiB` */
  bytes(bytes: number | null): string {
    return bytes === null ? UNKNOWN : `${roundedSize(bytes)} ${this.unit(bytes)}`;
  }

  /** `1.6` and `2 GiB`: use in the limit's unit, with a fixed number of decimals. */
  bytesOf(used: number | null, limit: number | null): { used: string; limit: string } {
    if (limit === null) {
      return { used: this.bytes(used), limit: UNKNOWN };
    }
    return { used: used === null ? UNKNOWN : fixedSize(used, limit), limit: this.bytes(limit) };
  }

  /** `1.6 of 2 GiB`, but `120 MiB of 2 GiB`. */
  bytesOfInWords(used: number | null, limit: number | null): string {
    return this.trans.__('%1 of %2', this.bytesBeside(used, limit), this.bytes(limit));
  }

  /** Formats `used`, without its unit if the limit that follows has the same one. */
  bytesBeside(used: number | null, limit: number | null): string {
    const sameUnit = used !== null && limit !== null && unitOf(used) === unitOf(limit);
    return sameUnit ? fixedSize(used, limit) : this.bytes(used);
  }

  /** `40 s`, `3 min`: no more digits than an estimate deserves. */
  roughly(seconds: number): string {
    if (seconds < 57.5) {
      return this.trans.__('%1 s', seconds < 10 ? Math.ceil(seconds) : Math.round(seconds / 5) * 5);
    }
    return seconds < 90 * 60
      ? this.trans.__('%1 min', Math.round(seconds / 60))
      : this.trans.__('%1 h', Math.round(seconds / 3600));
  }

  /** `0.4 s`, `12 s`, `3 min 5 s`, `2 h 10 min` */
  duration(seconds: number): string {
    const whole = Math.round(seconds);
    if (whole < 60) {
      return this.trans.__('%1 s', seconds < 9.95 ? Math.max(seconds, 0.1).toFixed(1) : whole);
    }
    const minutes = Math.floor(whole / 60);
    return minutes < 60
      ? this.trans.__('%1 min %2 s', minutes, whole % 60)
      : this.trans.__('%1 h %2 min', Math.floor(minutes / 60), minutes % 60);
  }

  /** `0:07`, `1:42`, `2:05:00` */
  stopwatch(seconds: number): string {
    const whole = Math.max(Math.floor(seconds), 0);
    const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
    return parts
      .slice(parts[0] ? 0 : 1)
      .map((part, index) => String(part).padStart(index ? 2 : 1, '0'))
      .join(':');
  }

  /** `2 h 10 min`, `42 min`, then `4:05` */
  countdown(seconds: number): string {
    const whole = Math.max(Math.floor(seconds), 0);
    if (whole < 300) {
      return this.stopwatch(whole);
    }
    return whole < 3600 ? this.trans.__('%1 min', Math.floor(whole / 60)) : this.duration(whole);
  }

  /** Traffic is given in decimal units, as is customary. */
  rate(bytesPerSecond: number | null): string {
    if (bytesPerSecond === null) {
      return UNKNOWN;
    }
    if (bytesPerSecond >= 999_500_000) {
      return this.trans.__('%1 GB/s', Number((bytesPerSecond / 1e9).toPrecision(3)));
    }
    return bytesPerSecond < 999_500
      ? this.trans.__('%1 kB/s', Math.round(bytesPerSecond / 1e3))
      : this.trans.__('%1 MB/s', Number((bytesPerSecond / 1e6).toPrecision(3)));
  }

  /** Cores in use: `0.9`, or `0.25` where the limit is too small for tenths to say much. */
  cores(cores: number | null, limit: number | null = null): string {
    return cores === null ? UNKNOWN : cores.toFixed(limit !== null && limit < 1 ? 2 : 1);
  }

  /** `1`, `0.25` */
  coreLimit(cores: number | null): string {
    return cores === null ? UNKNOWN : String(Number(cores.toFixed(3)));
  }

  percent(fraction: number | null): string {
    return fraction === null ? UNKNOWN : `${Math.round(fraction * 100)}%`;
  }

  private unit(bytes: number): string {
    const { trans } = this;
    const unit = unitOf(bytes);
    return unit === TIB ? trans.__('TiB') : unit === GIB ? trans.__('GiB') : trans.__('MiB');
  }
}

export function fraction(used: number | null, limit: number | null): number {
  return used && limit ? Math.min(used / limit, 1) : 0;
}

/** TiB are used only from 4 TiB, because a tenth of one is too coarse for a single machine. */
function unitOf(bytes: number): number {
  return bytes >= 4 * TIB ? TIB : bytes >= 1023.5 * MIB ? GIB : MIB;
}

function fixedSize(bytes: number, scale: number): string {
  const unit = unitOf(scale);
  return (bytes / unit).toFixed(unit === MIB ? 0 : 1);
}

function roundedSize(bytes: number): string {
  const size = Number(fixedSize(bytes, bytes));
  return size === 0 && bytes > 0 ? '<1' : String(size);
}

/** The date is included, because a message can stay on the screen for days. */
export function timeOf(seconds: number): string {
  const parts = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const;
  return new Date(seconds * 1000).toLocaleString([], parts);
}
