import * as React from 'react';

/** Screen readers skip the bar, because it repeats the figures beside it. */
export function Gauge({ fraction }: { fraction: number }): JSX.Element {
  return (
    <span className="jp-ResourceGauge" aria-hidden="true">
      <span style={{ width: `${Math.ceil(fraction * 100)}%` }} />
    </span>
  );
}
