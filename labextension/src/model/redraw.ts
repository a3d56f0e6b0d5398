import type { NotebookPanel } from '@jupyterlab/notebook';

import type { IContext } from './context';

const TICK_MS = 500;

/**
 * Calls `draw` after any change to the figures, the settings or the open notebooks, at most once
 * for each frame. While `draw` returns true, it is also called as time passes. Returns a function
 * that asks for one more call.
 */
export function redrawOnChange(context: IContext, draw: () => boolean): () => void {
  const { app, monitor, runs, saves, settings, notebooks } = context;
  let frame: number | undefined;
  let tick: number | undefined;
  const redraw = () => {
    frame ??= requestAnimationFrame(() => {
      frame = undefined;
      window.clearTimeout(tick);
      tick = draw() ? window.setTimeout(redraw, TICK_MS) : undefined;
    });
  };
  const follow = (panel: NotebookPanel) => {
    panel.content.modelContentChanged.connect(redraw);
    panel.sessionContext.kernelChanged.connect(redraw);
    panel.disposed.connect(redraw);
    // Its size changes when its tab is shown or hidden.
    new ResizeObserver(redraw).observe(panel.node);
    void panel.revealed.then(redraw);
  };
  [monitor.changed, runs.changed, saves.changed, settings.changed].forEach(signal =>
    signal.connect(redraw),
  );
  app.shell.currentChanged?.connect(redraw);
  notebooks?.forEach(follow);
  notebooks?.widgetAdded.connect((_, panel) => follow(panel));
  redraw();
  return redraw;
}
