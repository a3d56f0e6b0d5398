import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';

import type { IContext, ISection } from '../model/context';

/** A part of the panel. It redraws with each reading, and makes no request while hidden. */
export abstract class Section extends ReactWidget implements ISection {
  /** Whether the latest `fetch` failed. */
  protected failed = false;
  private fetching = false;

  constructor(
    protected readonly context: IContext,
    label: string,
    readonly weight = 3,
  ) {
    super();
    this.title.label = label;
    this.addClass('jp-ResourcePanel-section');
    context.monitor.changed.connect(this.refresh, this);
  }

  applies(): boolean {
    return true;
  }

  /** Gets what the section shows besides the monitor's figures. */
  protected fetch(): Promise<void> {
    return Promise.resolve();
  }

  protected onAfterShow(message: Message): void {
    super.onAfterShow(message);
    this.refresh();
  }

  protected onAfterAttach(message: Message): void {
    super.onAfterAttach(message);
    this.refresh();
  }

  protected refresh(): void {
    if (!this.isVisible) {
      return;
    }
    this.update();
    if (!this.fetching && this.context.monitor.connection === 'live') {
      this.fetching = true;
      this.fetch()
        .then(
          () => (this.failed = false),
          () => (this.failed = true),
        )
        .finally(() => {
          this.fetching = false;
          this.update();
        });
    }
  }
}
