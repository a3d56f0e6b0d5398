import * as React from 'react';

import type { IAction } from '../actions';

type Props = { action: Pick<IAction, 'label' | 'run'> } & React.ComponentProps<'button'>;

export function ActionButton({ action, children, ...rest }: Props): JSX.Element {
  return (
    <button type="button" className="jp-ResourceButton" onClick={action.run} {...rest}>
      {children ?? action.label}
    </button>
  );
}
