import * as React from 'react';

import type { Usage } from '../tokens';

export function Note({ children }: React.PropsWithChildren): JSX.Element | null {
  return children ? <p className="jp-ResourcePanel-note">{children}</p> : null;
}

export function Problems({ problems }: Pick<Usage, 'problems'>): JSX.Element {
  const lines = problems.map(({ source, message }) => `${source}: ${message}`);
  return (
    <>
      {React.Children.map(lines, line => (
        <Note>{line}</Note>
      ))}
    </>
  );
}
