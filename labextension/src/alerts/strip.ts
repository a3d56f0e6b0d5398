import { ReactWidget } from '@jupyterlab/ui-components';

/** A widget for the header of a notebook or console, which is as tall as its content. */
export abstract class Strip extends ReactWidget {
  // The header is laid out from minimum heights, and ours depends on the width.
  private readonly resizing = new ResizeObserver(([entry]) => {
    this.node.style.minHeight = `${entry?.target.getBoundingClientRect().height ?? 0}px`;
    this.parent?.fit();
  });

  dispose(): void {
    this.resizing.disconnect();
    super.dispose();
  }

  /** The `ref` of the outermost element that is rendered. */
  protected readonly measure = (element: HTMLElement | null): void => {
    if (element) {
      this.resizing.observe(element);
    }
  };
}
