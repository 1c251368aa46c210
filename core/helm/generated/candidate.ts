import type { Pointer } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import type { Variants } from "../../model/release";

/** An object or a hook of one release. */
export interface Candidate {
  /** Edited in place. */
  readonly manifest: KubeDocument;
  readonly variants: Variants;
  /** What was last applied, or else what is live. */
  readonly previous?: KubeDocument;
  readonly previousVariants?: Variants;
  /** Whether the user has asked for a new value there. */
  readonly regenerates?: (pointer: Pointer) => boolean;
}
