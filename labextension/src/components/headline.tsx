import * as React from 'react';

import type { Words } from '../text/words';
import type { Level } from '../tokens';
import { Gauge } from './gauge';
import { LevelIcon } from './icons';
import { Note } from './notes';

/** What the panel shows of one resource: its name and figures, a gauge, and notes. */
export interface IHeadline {
  key: string;
  name: string;
  figures: string;
  level: Level;
  /** How full it is, if it has a limit. */
  fraction?: number;
  /** How much of that limit other programs have taken. */
  takenByOthers?: number;
  /** Text beside the gauge, where it moves nothing as it comes and goes. */
  aside?: string;
  notes?: string[];
}

type Props = React.PropsWithChildren<{ line: IHeadline; words: Words }>;

export function Headline({ line, words, children }: Props): JSX.Element {
  const { key, name, figures, level, fraction, aside, notes = [] } = line;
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
          <Gauge fraction={fraction} takenByOthers={line.takenByOthers} />
          {aside && <em>{aside}</em>}
        </div>
      )}
      <Note>{note}</Note>
      {children}
    </div>
  );
}
