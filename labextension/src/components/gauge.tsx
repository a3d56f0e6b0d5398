import * as React from 'react';

/** A bar that repeats figures which stand beside it, so screen readers skip it. */
export function Gauge({ fraction }: { fraction: number }): JSX.Element {
  return (
    <span className="jp-ResourceGauge" aria-hidden="true">
      <span style={{ width: `${Math.ceil(fraction * 100)}%` }} />
    </span>
  );
}
