/** What all the resources of a run are doing. A broken pod may be waiting for any of them, as for its database. */
export class Activity {
  /** When something was last written, or became ready. */
  lastProgress = 0;
  private lastStopped = 0;
  private readonly underWay = new Set<object>();

  /** When anything was last on its way to being ready, though it may have had nothing to show yet. */
  get lastWork(): number {
    return this.underWay.size > 0 ? Date.now() : Math.max(this.lastProgress, this.lastStopped);
  }

  noteProgress(): void {
    this.lastProgress = Date.now();
  }

  noteUnderWay(wait: object): void {
    this.underWay.add(wait);
  }

  /** It is over, or has a broken pod itself. */
  noteStopped(wait: object): void {
    if (this.underWay.delete(wait)) this.lastStopped = Date.now();
  }
}
