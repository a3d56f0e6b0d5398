import type { Words } from '../text/words';
import type { History, Level, Usage } from '../tokens';
import { cpu } from './cpu';
import { culling } from './culling';
import { deadline } from './deadline';
import { disks } from './disks';
import { gpus } from './gpus';
import { peakOf } from './helpers';
import { memory } from './memory';
import { network } from './network';
import { processLimits } from './process-limits';
import type { Figures, IChart, ILine, IResource } from './resource';
import { slowdown } from './slowdown';
import { threads } from './threads';

type Value<Field extends keyof Usage> = NonNullable<Usage[Field]>;
type WithLevel = { level: Level | null } | readonly { level: Level | null }[];

/** Every field of `Usage` that has a level needs an entry, so `tsc` reports one that is forgotten. */
type Resources = {
  [Field in keyof Usage as Value<Field> extends WithLevel ? Field : never]-?: IResource<
    Value<Field>
  >;
};

/** The views show the resources in this order. The panel puts its table under the first. */
const RESOURCES: Resources = {
  memory,
  cpu,
  gpus,
  slowdown,
  deadline,
  culling,
  disks,
  pids: threads,
  process_limits: processLimits,
  network,
};

/** Pairs each resource with its value, and leaves out those that the figures lack. */
export function resourcesIn(figures: Figures): [IResource<unknown>, unknown][] {
  return Object.entries(RESOURCES).flatMap(([field, resource]) => {
    const value = figures[field as keyof Resources];
    return value ? [[resource, value]] : [];
  });
}

export function linesOf(figures: Figures, words: Words): (ILine & { main: boolean })[] {
  return resourcesIn(figures).flatMap(([resource, value]) =>
    resource.lines(value, words, figures).map(line => ({ ...line, main: !!resource.main })),
  );
}

export function chartsOf(usage: Figures, words: Words, history: History): IChart[] {
  return resourcesIn(usage)
    .flatMap(([resource, value]) => resource.charts(value, words, history))
    .filter(chart => (peakOf(chart) ?? 0) > (chart.shownAbove ?? -Infinity));
}
