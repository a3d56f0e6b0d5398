import { caretDownIcon } from '@jupyterlab/ui-components';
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

type Props = React.PropsWithChildren<{ line: IHeadline; words: Words; isOpen?: boolean }>;

/** The figures come first. The notes show on hover, or when the line is opened. */
export function Headline({ line, words, isOpen, children }: Props): JSX.Element {
  const { key, name, figures, level, fraction, aside, notes = [] } = line;
  const note = notes.filter(Boolean).join(' ');
  const [Whole, Top] = note ? (['details', 'summary'] as const) : (['div', 'div'] as const);
  return (
    <div className="jp-ResourceHeadline" data-resource={key} data-level={level}>
      <Whole open={note ? isOpen : undefined}>
        <Top title={note || name}>
          <span className="jp-ResourceHeadline-line">
            {level !== 'ok' && (
              <span role="img" aria-label={words.level(level)}>
                <LevelIcon level={level} />
              </span>
            )}
            <strong>{name}</strong>
            {note && <caretDownIcon.react tag="span" />}
            <span className="jp-ResourceHeadline-figures">{figures}</span>
          </span>
          {fraction !== undefined && (
            <span className="jp-ResourceHeadline-gauge">
              <Gauge fraction={fraction} takenByOthers={line.takenByOthers} />
              {aside && <em>{aside}</em>}
            </span>
          )}
        </Top>
        <Note>{note}</Note>
      </Whole>
      {children}
    </div>
  );
}
