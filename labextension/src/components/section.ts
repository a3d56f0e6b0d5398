import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';

import type { PanelPart } from '../model/api';
import type { IContext, ISection } from '../model/context';

const VISIBILITY_MESSAGES = ['after-show', 'after-hide', 'after-attach', 'after-detach'];

/** A part of the panel. It redraws with each reading, and asks for nothing while hidden. */
export abstract class Section extends ReactWidget implements ISection {
  /** Whether the latest `fetch` failed. */
  protected failed = false;
  /** What the websocket should bring while the section is in view. */
  protected readonly part?: PanelPart;
  private fetching = false;
  /** Whether a refresh was asked for while a fetch was under way. */
  private isBehind = false;

  constructor(
    protected readonly context: IContext,
    label: string,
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

  processMessage(message: Message): void {
    super.processMessage(message);
    if (VISIBILITY_MESSAGES.includes(message.type)) {
      if (this.part) {
        this.context.monitor.include(this.part, this.isVisible);
      }
      this.refresh();
    }
  }

  protected refresh(): void {
    if (!this.isVisible) {
      return;
    }
    this.update();
    if (this.fetching) {
      this.isBehind = true;
    } else if (this.context.monitor.connection === 'live') {
      [this.fetching, this.isBehind] = [true, false];
      this.fetch()
        .then(
          () => (this.failed = false),
          () => (this.failed = true),
        )
        .finally(() => {
          this.fetching = false;
          return this.isBehind ? this.refresh() : this.update();
        });
    }
  }
}
