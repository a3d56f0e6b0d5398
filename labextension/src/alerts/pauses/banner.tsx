import * as React from 'react';

import type { IAction } from '../../actions';
import { ActionButton } from '../../components/button';
import { LevelIcon } from '../../components/icons';
import { Strip } from '../strip';

export interface IPauseView {
  headline: string;
  advice: string;
  actions: IAction[];
  countdown: string;
}

/** Stands above a notebook or console for as long as its kernel is paused. */
export class PauseBanner extends Strip {
  private view: IPauseView | null = null;

  constructor(private readonly label: string) {
    super();
  }

  draw(view: IPauseView): void {
    this.view = view;
    this.update();
  }

  protected render(): JSX.Element | null {
    const { view } = this;
    return (
      view && (
        <section
          className="jp-ResourceBanner jp-mod-paused"
          data-level="critical"
          aria-label={this.label}
          ref={this.measure}
        >
          <LevelIcon level="critical" />
          <div className="jp-ResourceBanner-text">
            <strong role="alert">{view.headline}</strong>
            <div>{view.advice}</div>
            <div className="jp-ResourceBanner-actions">
              {view.actions.map(action => (
                <ActionButton key={action.id} action={action} />
              ))}
              <span role="timer">{view.countdown}</span>
            </div>
          </div>
        </section>
      )
    );
  }
}
