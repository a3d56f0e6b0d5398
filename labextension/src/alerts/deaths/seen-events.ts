const IDS_KEPT = 200;

/** Remembers event IDs across reloads, for all of this browser's tabs. */
export class SeenEvents {
  private readonly inThisPage = new Set<number>();

  constructor(private readonly key: string) {}

  has(id: number): boolean {
    return this.inThisPage.has(id) || this.stored().includes(id);
  }

  add(id: number): void {
    if (this.has(id)) {
      return;
    }
    this.inThisPage.add(id);
    try {
      localStorage.setItem(this.key, JSON.stringify([...this.stored(), id].slice(-IDS_KEPT)));
    } catch {
      // Storage is off or full, so a reload will show the event again.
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
