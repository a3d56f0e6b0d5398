import { Button, closeIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import { ActionButton } from '../../components/button';
import { Help } from '../../components/help';
import { LevelIcon } from '../../components/icons';
import type { ICell, ICellRun } from '../../model/cell-runs';
import type { Words } from '../../text/words';
import type { Level, Usage } from '../../tokens';
import { Strip } from '../strip';
import type { IOffer } from './offers';
import { type IExplanation, timeOf } from './sentences';

interface IBannerOptions {
  explanation: IExplanation;
  /** When it happened, in Unix seconds. */
  time: number;
  level: Level;
  findRun?: () => ICellRun | undefined;
  offers?: () => IOffer[];
  help?: Usage['help'];
  onDismiss: () => void;
  words: Words;
}

/** Shows a full explanation above a notebook, since a notification has too little room. */
export class Banner extends Strip {
  private run: ICellRun | undefined;

  constructor(private readonly options: IBannerOptions) {
    super();
    this.node.setAttribute('role', 'alert');
  }

  protected render(): JSX.Element {
    const { explanation, time, level, findRun, onDismiss, words } = this.options;
    const offers = this.options.offers?.() ?? [];
    const run = (this.run ??= findRun?.());
    const { trans } = words;
    return (
      <section
        className="jp-ResourceBanner"
        data-level={level}
        aria-label={trans.__('What happened')}
        ref={this.measure}
      >
        <LevelIcon level={level} />
        <div className="jp-ResourceBanner-text">
          <strong>{explanation.headline}</strong>{' '}
          <time dateTime={new Date(time * 1000).toISOString()}>{timeOf(time)}</time>
          {run && (
            <CellLine cell={run} words={words}>
              {run.guess
                ? trans.__('The cell that was probably running:')
                : trans.__('The cell that was running:')}
            </CellLine>
          )}
          {run?.guess?.otherwise && (
            <CellLine cell={run.guess.otherwise} words={words}>
              {trans.__('The kernel may also have reached:')}
            </CellLine>
          )}
          <div>{explanation.advice.join(' ')}</div>
          <div>{offers.flatMap(({ note }) => note ?? []).join(' ')}</div>
          <Help help={this.options.help ?? null} words={words} />
          <div className="jp-ResourceBanner-actions">
            {offers.map(action => (
              <ActionButton key={action.id} action={action} />
            ))}
          </div>
        </div>
        <Button
          minimal
          title={trans.__('Dismiss')}
          aria-label={trans.__('Dismiss')}
          onClick={onDismiss}
        >
          <closeIcon.react tag="span" />
        </Button>
      </section>
    );
  }
}

function CellLine(props: { cell: ICell; words: Words; children: string }): JSX.Element {
  const { cell, words, children } = props;
  return (
    <div className="jp-ResourceBanner-cell">
      {children}{' '}
      <button type="button" title={words.trans.__('Go to this cell')} onClick={() => reveal(cell)}>
        <code>{cell.code.trim().replace(/\n[^]*/, ' …')}</code>
      </button>
    </div>
  );
}

function reveal({ panel, cellId }: ICell): void {
  const notebook = panel.content;
  const index = notebook.widgets.findIndex(cell => cell.model.id === cellId);
  if (index >= 0) {
    notebook.activeCellIndex = index;
    void notebook.scrollToItem(index, 'center');
    panel.activate();
  }
}
