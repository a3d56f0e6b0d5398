import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';

import type { IContext } from '../model/context';

/** A part of the panel. It follows the page's one poller, and asks for nothing while out of sight. */
export abstract class Section extends ReactWidget {
  /** Whether the latest `fetch` failed. */
  protected failed = false;
  private fetching = false;

  constructor(
    protected readonly context: IContext,
    label: string,
  ) {
    super();
    this.title.label = label;
    this.addClass('jp-ResourcePanel-section');
    context.monitor.changed.connect(this.refresh, this);
  }

  /** A section that does not apply takes no room. */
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
