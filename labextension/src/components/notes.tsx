import * as React from 'react';

import type { Words } from '../text/words';
import type { Usage } from '../tokens';

export function Note({ children }: React.PropsWithChildren): JSX.Element | null {
  return children ? <p className="jp-ResourcePanel-note">{children}</p> : null;
}

export function Problems({
  problems,
  words,
}: Pick<Usage, 'problems'> & { words: Words }): JSX.Element | null {
  const lines = problems.map(({ source, message }) => `${source}: ${message}`);
  return lines.length === 0 ? null : (
    <details>
      <summary>
        {words.trans._n('%1 problem with measuring', '%1 problems with measuring', lines.length)}
      </summary>
      {React.Children.map(lines, line => (
        <Note>{line}</Note>
      ))}
    </details>
  );
}
