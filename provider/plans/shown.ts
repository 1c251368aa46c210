// Both phases of `pulumi up` plan. So that a person sees a plan once, the preview notes the digests of what it printed.
import { createHash } from "node:crypto";
import type { Notes } from "../engine/host";

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 32);

export class ShownPlans {
  constructor(private readonly digests: Notes<string>) {}

  /** In a preview. */
  add(text: string): void {
    this.digests.add([digest(text)]);
  }

  /** In an update: whether its preview printed this very text. */
  has(text: string): boolean {
    return this.digests.all().includes(digest(text));
  }
}
