import * as React from 'react';

import '../../style/buttons.css';
import type { IAction } from '../actions';

type Props = { action: Pick<IAction, 'label' | 'run'> } & React.ComponentProps<'button'>;

export function ActionButton({ action, children, ...rest }: Props): JSX.Element {
  return (
    <button type="button" className="jp-ResourceButton" onClick={action.run} {...rest}>
      {children ?? action.label}
    </button>
  );
}

/** A button in the panel's table. Its label repeats there, so screen readers also get `subject`. */
export function LinkButton({ action, subject }: Props & { subject?: string }): JSX.Element {
  return (
    <button
      type="button"
      className="jp-ResourceTable-action"
      aria-label={`${action.label}: ${subject}`}
      onClick={action.run}
    >
      {action.label}
    </button>
  );
}
