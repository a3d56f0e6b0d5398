const IDS_KEPT = 200;

/** Remembers what the user has dismissed: an event's ID for all tabs, and a text for this page. */
export class Dismissed {
  private readonly inThisPage = new Set<number | string>();

  /** `onChange` is also called for another tab's dismissal. */
  constructor(
    private readonly key: string,
    private readonly onChange: () => void,
  ) {
    window.addEventListener('storage', event => event.key === key && onChange());
  }

  has(id: number | string | undefined): boolean {
    return id !== undefined && (this.inThisPage.has(id) || this.stored().includes(id));
  }

  add(id: number | string): void {
    this.inThisPage.add(id);
    try {
      if (typeof id === 'number') {
        localStorage.setItem(this.key, JSON.stringify([...this.stored(), id].slice(-IDS_KEPT)));
      }
    } catch {
      // Storage is off or full, so a reload will show the message again.
    }
    this.onChange();
  }

  /** A text names a state, which is news again once it has ended and come back. */
  forgetTextsBut(present: unknown[]): void {
    for (const id of this.inThisPage) {
      if (typeof id === 'string' && !present.includes(id)) {
        this.inThisPage.delete(id);
      }
    }
  }

  private stored(): unknown[] {
    try {
      const ids: unknown = JSON.parse(localStorage.getItem(this.key) ?? '[]');
      return Array.isArray(ids) ? ids : [];
    } catch {
      return [];
    }
  }
}
