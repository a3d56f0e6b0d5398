import * as React from 'react';

interface ISteadiness {
  /** Whether the user is pointing at the table or tabbing through it, so nothing in it may move. */
  steady: boolean;
  /** For the element around the table. */
  table: React.HTMLAttributes<HTMLDivElement> & React.RefAttributes<HTMLDivElement>;
  /** For the element around everything whose buttons can go. */
  onFocus: React.FocusEventHandler;
}

/** Follows the pointer and the focus. When a button that had the focus goes, the table takes it. */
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
