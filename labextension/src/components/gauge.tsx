import * as React from 'react';

interface IGaugeProps {
  fraction: number;
  /** This part is drawn hatched, after our own. */
  takenByOthers?: number;
}

/** Screen readers skip the bar, because it repeats the figures beside it. */
export function Gauge({ fraction, takenByOthers = 0 }: IGaugeProps): JSX.Element {
  const ours = Math.ceil(fraction * 100);
  const others = Math.min(Math.round(takenByOthers * 100), 100 - ours);
  return (
    <span className="jp-ResourceGauge" aria-hidden="true">
      <span style={{ width: `${ours}%` }} />
      {others > 0 && <i style={{ width: `${others}%` }} />}
    </span>
  );
}
