import { highest, peakOf } from '../../resources/helpers';
import type { IChart } from '../../resources/resource';

/** A distant limit is left off the axis, because it would flatten the line. */
export function axisTop(spec: IChart): number {
  const { unit = () => 1 } = spec;
  const peak = peakOf(spec) ?? 0;
  const limit = highest(spec.limits) ?? 0;
  const limitFits = limit <= Math.max(peak * 8, unit(limit) * 4);
  return (limitFits ? Math.max(limit, peak) * 1.08 : peak * 1.3) || unit(0);
}

/** Returns two to four round values, from zero up. */
export function ticks(top: number, unit = 1): number[] {
  const rough = top / unit / 3;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = ([1, 2, 5].find(factor => factor * power >= rough) ?? 10) * power * unit;
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, index) => index * step);
}
