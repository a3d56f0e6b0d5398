import * as React from 'react';

import type { IResource } from '../resources';
import type { Words } from '../text/words';
import { Gauge } from './gauge';
import { LevelIcon } from './icons';

interface IHeadlineProps {
  resource: Omit<IResource, 'matters'>;
  /** Stands beside the gauge, so that it moves nothing when it comes and goes. */
  aside?: string;
  words: Words;
  children?: React.ReactNode;
}

export function Headline({ resource, aside, words, children }: IHeadlineProps): JSX.Element {
  const { key, name, figures, level, fraction, notes } = resource;
  const note = notes.filter(Boolean).join(' ');
  return (
    <div className="jp-ResourceHeadline" data-resource={key} data-level={level}>
      <div className="jp-ResourceHeadline-line">
        {level !== 'ok' && (
          <span role="img" aria-label={words.level(level)}>
            <LevelIcon level={level} />
          </span>
        )}
        <strong title={name}>{name}</strong>
        <span className="jp-ResourceHeadline-figures">{figures}</span>
      </div>
      {fraction !== undefined && (
        <div className="jp-ResourceHeadline-gauge">
          <Gauge fraction={fraction} />
          {aside && <em>{aside}</em>}
        </div>
      )}
      {note && <p className="jp-ResourcePanel-note">{note}</p>}
      {children}
    </div>
  );
}
