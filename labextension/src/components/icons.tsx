import { LabIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import type { Level } from '../tokens';

export const gaugeIcon = new LabIcon({
  name: 'jupyter-resource-monitor:gauge',
  svgstr:
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
    '<path class="jp-icon3 jp-icon-selectable" fill="#616161" d="M3.3 20a10.5 10.5 0 1 1 17.4 0l-2-1.4a8 8 0 1 0-13.4 0z' +
    'M17 9l-3 7a2.3 2.3 0 1 1-3.5-2.6z"/></svg>',
});

const LEVEL_SHAPES = {
  warning: 'M8 1l8 14H0zM7 6v4.5h2V6zm0 5.5v2h2v-2z',
  critical: 'M5 1h6l4 4v6l-4 4H5l-4-4V5zm2 3v5h2V4zm0 6.2v2h2v-2z',
};

/** Draws a triangle or an octagon, so that a level never shows by colour alone. */
export function LevelIcon({ level }: { level: Level }): JSX.Element | null {
  return level === 'ok' ? null : (
    <svg className="jp-ResourceLevelIcon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={LEVEL_SHAPES[level]} />
    </svg>
  );
}
