import * as React from 'react';

interface ISteadiness {
  /** Whether the user is pointing at the table or tabbing through it, so nothing in it may move. */
  steady: boolean;
  /** These props go on the element around the table. */
  table: React.HTMLAttributes<HTMLDivElement> & React.RefAttributes<HTMLDivElement>;
  /** This goes on an element around all the buttons that can disappear. */
  onFocus: React.FocusEventHandler;
}

/** Tracks the pointer and the focus. If the focused button disappears, the table takes the focus. */
export function useSteadiness(): ISteadiness {
  const [pointing, setPointing] = React.useState(false);
  const [tabbing, setTabbing] = React.useState(false);
  const ref = React.useRef<HTMLDivElement>(null);
  const focused = React.useRef<Element | null>(null);
  React.useEffect(() => {
    // An element that is removed sends no blur event. A dialog gives the focus back as it closes.
    if (focused.current?.isConnected === false && !document.querySelector('.jp-Dialog')) {
      focused.current = null;
      setTabbing(false);
      if (document.activeElement === document.body) {
        ref.current?.focus({ preventScroll: true });
      }
    }
  });
  return {
    steady: pointing || tabbing,
    table: {
      ref,
      tabIndex: -1,
      onPointerEnter: event => setPointing(event.pointerType !== 'touch'),
      onPointerLeave: () => setPointing(false),
      onFocus: ({ target }) => setTabbing(target.matches('button:focus-visible')),
      onBlur: () => setTabbing(false),
    },
    onFocus: ({ target }) => (focused.current = target),
  };
}
