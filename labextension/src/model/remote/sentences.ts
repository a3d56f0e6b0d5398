import type { Words } from '../../text/words';
import type { IReading } from './readings';

export function howToMeasure({ trans }: Words): string {
  return trans.__(
    'For its figures, install jupyter-resource-monitor where it runs, then run "%1".',
    '%load_ext jupyter_resource_monitor',
  );
}

/** Gives a reading's age in a few words, or an empty string while it is live. */
export function briefAge({ state, seconds }: IReading, { trans, format }: Words): string {
  const age = format.roughly(Math.max(seconds, 1));
  if (state === 'live') {
    return '';
  }
  return state === 'resting' ? trans.__('%1 ago', age) : trans.__('out of date, %1 old', age);
}

export function explainAge({ state, seconds }: IReading, { trans, format }: Words): string {
  const age = format.roughly(Math.max(seconds, 1));
  return {
    live: '',
    resting: trans.__(
      'Measured %1 ago, as its last cell ended. An idle kernel sends nothing.',
      age,
    ),
    stale: trans.__('Out of date: it last reported %1 ago, in the middle of a cell.', age),
    unloaded: trans.__(
      'Out of date: it last reported %1 ago, when its extension was unloaded.',
      age,
    ),
  }[state];
}
