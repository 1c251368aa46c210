// Both phases of `pulumi up` plan. So that a person sees a plan once, the preview notes the digests of what it printed.
import { createHash } from "node:crypto";
import type { Command } from "./engine/command-line";
import { PreviewNotes } from "./engine/preview-notes";

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 32);

export class ShownPlans {
  private readonly digests: PreviewNotes<string>;

  constructor(command: Command | undefined) {
    this.digests = new PreviewNotes("shown", command);
  }

  /** In a preview. */
  add(text: string): void {
    this.digests.add([digest(text)]);
  }

  /** In an update: whether its preview printed this very text. */
  has(text: string): boolean {
    return this.digests.all().includes(digest(text));
  }
}
