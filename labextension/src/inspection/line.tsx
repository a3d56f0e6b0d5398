import { caretDownIcon, caretRightIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import type { IAction } from '../actions';
import { LinkButton } from '../components/button';
import type { Words } from '../text/words';
import { markedSize, type Sized } from './sizes';

interface ILineProps {
  name: string;
  /** Whether the name is one from the user's code. */
  isCode?: boolean;
  sized?: Sized;
  /** It follows the name, for as far as there is room. */
  aside?: string;
  notes?: string[];
  action?: Pick<IAction, 'label' | 'run'>;
  /** What the button acts on, for screen readers, if the name does not say. */
  subject?: string;
  /** For a line that opens to show a table's columns. */
  disclosure?: { isOpen: boolean; toggle: () => void };
  words: Words;
}

/** One thing that a kernel holds. The stylesheet cuts long text short, so tooltips repeat it. */
export function Line(props: React.PropsWithChildren<ILineProps>): JSX.Element {
  const { name, isCode, sized, aside, notes = [], action, subject = name, words, children } = props;
  const { disclosure } = props;
  const Caret = disclosure?.isOpen ? caretDownIcon.react : caretRightIcon.react;
  const Name = isCode ? 'code' : 'span';
  const onGpu =
    sized?.gpu_size && words.trans.__('GPU %1', markedSize(sized.gpu_size, sized.estimated, words));
  return (
    <li>
      <div className="jp-ResourceContents-line">
        <span title={aside ? `${name}: ${aside}` : name}>
          {disclosure ? (
            <button
              type="button"
              className="jp-ResourceContents-toggle"
              aria-expanded={disclosure.isOpen}
              aria-label={words.trans.__('Columns of %1', name)}
              onClick={disclosure.toggle}
            >
              <Caret tag="span" width="14px" height="14px" />
              <Name>{name}</Name>
            </button>
          ) : (
            <Name>{name}</Name>
          )}{' '}
          <span className="jp-ResourceContents-aside">{aside}</span>
        </span>
        <span>{sized && markedSize(sized.size, sized.estimated, words)}</span>
        <span>{action && <LinkButton action={action} subject={subject} />}</span>
      </div>
      {[onGpu || '', ...notes].filter(Boolean).map((note, index) => (
        <div className="jp-ResourceContents-note" title={note} key={index}>
          {note}
        </div>
      ))}
      {children}
    </li>
  );
}
