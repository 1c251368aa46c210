// What a program says about a Helm release, and what the state remembers of it. Both are stored encrypted: hooks and
// generated values may be secret, and so may what a digest was made from.
import type { Json, Pointer } from "./json";
import type { KubeDocument } from "./object";

export const HOOK_ANNOTATION = "helm.sh/hook";

/** What Helm would be doing to the release. */
export type ReleaseEvent = "install" | "upgrade" | "delete";

/** Ties an object to the release that rendered it. */
export interface ChartOrigin {
  /** `namespace/name` */
  readonly release: string;
  /** The same in every render, even if `transform` renames the object or its name is random. */
  readonly id: string;
  /** A digest of what `transform` and content hashes did to the object. */
  readonly edits?: string;
  /** The revision of the release at which it was applied. Absent in a program. */
  readonly revision?: number;
}

/** A field whose value depends on more than the chart and its values. */
export interface Variant {
  readonly pointer: Pointer;
  /** What another render put there. Absent if it had no such field. */
  readonly other?: Json;
}

/** What rendering a chart more than once showed about one of its objects. */
export interface Variants {
  /** Made at random or from the clock. */
  readonly generated?: Variant[];
  /** Different in a first install with no cluster to ask. The empty pointer means that it has no such object. */
  readonly offline?: Variant[];
  /** The chart read this very object with `lookup`. */
  readonly lookedUp?: boolean;
}

export interface Hook {
  readonly id: string;
  readonly manifest: KubeDocument;
  readonly secrets?: Pointer[];
}

export interface Release {
  /** `namespace/name` */
  readonly name: string;
  /** Of the chart's files and the values. */
  readonly digest: string;
  readonly hooks: Hook[];
  /** The ids of all that the chart rendered, also what `transform` then left out. */
  readonly rendered: string[];
  /** `helm.regenerate` */
  readonly regenerate?: Record<string, string>;
  /** By id. */
  readonly variants: Record<string, Variants>;
  /** Objects that only a first install with no cluster to ask renders, as `Kind/name`. */
  readonly offlineOnly?: string[];
  /** What the chart tried to `lookup`, and may not read. */
  readonly denied?: string[];
  /** Why the chart does not render as an upgrade. It matters only once there is something to upgrade. */
  readonly upgradeProblem?: string;
}

export interface ReleaseRecord extends Pick<Release, "name" | "digest" | "hooks" | "rendered" | "regenerate"> {
  /** Counts the changes of the digest. */
  readonly revision: number;
  /** By id, the fields that came from the cluster. They are kept when a later `lookup` is not permitted. */
  readonly fromCluster?: Record<string, Pointer[]>;
  /** Begun and not finished, so the next up runs its hooks again. */
  readonly pending?: ReleaseEvent;
}
