import type { Pointer } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import type { Variants } from "../../model/release";

/** An object or a hook of one release. */
export interface RenderedObject {
  /** Edited in place. */
  readonly manifest: KubeDocument;
  readonly variants: Variants;
  /** What was last applied, or else what is live. */
  readonly previous?: KubeDocument;
  /** The record of its generated values, where it has been read. It may be newer than what the state knows. */
  readonly live?: KubeDocument;
  readonly previousVariants?: Variants;
  /** Whether the user has asked for a new value there. */
  readonly regenerates?: (pointer: Pointer) => boolean;
  /** Whether `helm.regenerate` names that field, so that the user knows of it. */
  readonly isNamed?: (pointer: Pointer) => boolean;
}
