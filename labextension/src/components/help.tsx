import * as React from 'react';

import type { Words } from '../text/words';
import type { Usage } from '../tokens';

/** The admin's own advice. The server lets through only an http or https address. */
export function Help({ help, words }: { help: Usage['help']; words: Words }): JSX.Element | null {
  return (
    help && (
      <div className="jp-ResourceHelp" data-resource="help">
        <div>{help.text}</div>
        {help.url && (
          <a href={help.url} target="_blank" rel="noopener noreferrer">
            {words.trans.__('More help')}
          </a>
        )}
      </div>
    )
  );
}
