import { Signal } from '@lumino/signaling';

import type { Api, Save, Saves } from './api';
import type { Monitor } from './monitor';

/** The variables that are saved on disk. They are fetched whenever the server says they changed. */
export class SavedVariables {
  readonly changed = new Signal<this, void>(this);
  /** The kernels that this page is saving, restoring or about to. */
  readonly inHand = new Set<string>();
  private reply: Saves | null = null;
  private fetchedFor: number | null = null;

  constructor(
    private readonly api: Api,
    private readonly monitor: Monitor,
  ) {}

  get all(): Save[] {
    return this.reply?.saved ?? [];
  }

  get folder(): string {
    return this.reply?.folder ?? '';
  }

  follow(): void {
    this.monitor.changed.connect(() => {
      const changedAt = this.monitor.usage?.saved_changed_at ?? null;
      if (changedAt !== this.fetchedFor) {
        this.fetchedFor = changedAt;
        void this.refresh();
      }
    });
  }

  async refresh(): Promise<void> {
    const askedFor = this.fetchedFor;
    // A user who may not run code is refused, and has nothing to restore.
    const reply = await this.api.saves().catch(() => this.reply);
    if (askedFor === this.fetchedFor) {
      this.reply = reply;
      this.changed.emit();
    }
  }
}
