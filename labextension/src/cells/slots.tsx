import type { Cell } from '@jupyterlab/cells';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { PanelLayout } from '@lumino/widgets';
import * as React from 'react';

class Slot extends ReactWidget {
  content: React.ReactNode = null;
  /** It is undefined until the browser has said. */
  isInView?: boolean;

  protected render(): JSX.Element {
    return <>{this.content}</>;
  }
}

/** Draws something in each of some cells. It is never written into the notebook. */
export class CellSlots {
  private readonly slots = new Map<Cell, Slot>();
  private readonly watcher: IntersectionObserver | undefined;

  /** `onScroll` is called when one comes into view, or leaves it. */
  constructor(
    private readonly position: 'above outputs' | 'below outputs',
    onScroll?: () => void,
  ) {
    const note = ({ target, isIntersecting }: IntersectionObserverEntry) =>
      this.slots.forEach(slot => slot.node === target && (slot.isInView = isIntersecting));
    this.watcher = onScroll && new IntersectionObserver(all => (all.forEach(note), onScroll()));
  }

  isOffScreen(cell: Cell): boolean {
    return this.slots.get(cell)?.isInView === false;
  }

  /** What was shown before, and is not in `contents`, goes. */
  show(contents: ReadonlyMap<Cell, React.ReactNode>): void {
    for (const [cell, slot] of this.slots) {
      if (!contents.has(cell)) {
        this.slots.delete(cell);
        this.watcher?.unobserve(slot.node);
        slot.dispose();
      }
    }
    for (const [cell, content] of contents) {
      const slot = this.slots.get(cell) ?? this.add(cell);
      if (slot.content !== content) {
        slot.content = content;
        slot.update();
      }
    }
  }

  private add(cell: Cell): Slot {
    const slot = new Slot();
    slot.addClass(
      this.position === 'above outputs' ? 'jp-ResourceCellMessages' : 'jp-ResourceCellNote',
    );
    this.slots.set(cell, slot);
    this.watcher?.observe(slot.node);
    // A cell that has never been in view has no layout yet.
    void cell.ready.then(() => {
      if (!cell.isDisposed && !slot.isDisposed) {
        const layout = cell.layout as PanelLayout;
        const outputs = layout.widgets.findIndex(each => each.hasClass('jp-Cell-outputWrapper'));
        const isAbove = this.position === 'above outputs' && outputs >= 0;
        layout.insertWidget(isAbove ? outputs : layout.widgets.length, slot);
      }
    });
    return slot;
  }
}
