// Which of Pulumi's calls have come so far, and how they went.

export class Progress {
  private isPreview = false;
  private sawProgram = false;
  private sawFailure = false;
  private readonly checked = new Set<string>();
  /** By id, whether a refresh found that a resource has changed. */
  private readonly refreshed = new Map<string, boolean>();
  /** The URNs of the resources whose replacements are still to be created, by the ids of their old selves. */
  private readonly replacing = new Map<string, string>();
  /** The URNs whose plans have changes that are not carried out yet. */
  private readonly unapplied = new Set<string>();

  /** Nothing will be written. */
  get preview(): boolean {
    return this.isPreview;
  }

  /** Some resource has failed, as `--continue-on-error` allows. */
  get failed(): boolean {
    return this.sawFailure;
  }

  /** A resource has failed, or was skipped since something that it depends on has. */
  get unclean(): boolean {
    return this.sawFailure || this.unapplied.size > 0;
  }

  /** Only a program's inputs say whether this is a preview. */
  noteProgram(preview: boolean): void {
    this.sawProgram = true;
    this.isPreview = preview;
  }

  noteFailure(): void {
    this.sawFailure = true;
  }

  /** Returns whether it is the first. A replacement is checked twice. */
  noteCheck(name: string): boolean {
    const isFirst = !this.checked.has(name);
    this.checked.add(name);
    return isFirst;
  }

  wasChecked(name: string): boolean {
    return this.checked.has(name);
  }

  noteRefresh(id: string, changed: boolean): void {
    this.refreshed.set(id, changed);
  }

  /** Undefined if it was not refreshed. */
  changedInRefresh(id: string): boolean | undefined {
    return this.refreshed.get(id);
  }

  noteReplacement(oldId: string, urn: string): void {
    this.replacing.set(oldId, urn);
  }

  noteChanges(urn: string): void {
    if (!this.isPreview) this.unapplied.add(urn);
  }

  noteWriteStarted(urn: string): void {
    for (const [id, replaced] of this.replacing) if (replaced === urn) this.replacing.delete(id);
  }

  noteWritten(urn: string): void {
    this.unapplied.delete(urn);
  }

  /** Its objects may be moving to a resource that has failed. */
  mustWaitToDelete(id: string): boolean {
    // With `deleteBeforeReplace`, a resource is deleted in the midst of an up, when others are still to be written.
    return this.sawProgram && (this.replacing.has(id) ? this.sawFailure : this.unclean);
  }
}
