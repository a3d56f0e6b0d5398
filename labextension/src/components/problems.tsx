import * as React from 'react';

import type { Usage } from '../tokens';

export function Problems({ problems }: Pick<Usage, 'problems'>): JSX.Element {
  return (
    <>
      {problems.map(({ source, message }, index) => (
        <p className="jp-ResourcePanel-note" key={index}>{`${source}: ${message}`}</p>
      ))}
    </>
  );
}
