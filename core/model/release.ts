// What a program says about a Helm release, and what the state remembers of it. Both are stored encrypted: hooks and
// generated values may be secret, and so may what a digest was made from.
import { dig } from "./json";
import type { Json, Pointer } from "./json";
import type { KubeDocument } from "./object";

/** The entries of one of Helm's annotations, read as Helm reads them. Undefined without the annotation. */
export function helmList(object: Json | undefined, annotation: string): string[] | undefined {
  const value = dig(object, "metadata", "annotations", annotation);
  return value === undefined ? undefined : `${value}`.split(",").map((entry) => entry.trim().toLowerCase());
}

export const hookEvents = (object: Json | undefined) => helmList(object, "helm.sh/hook");

export const isInstallHook = (object: Json) => hookEvents(object)?.some((name) => name.endsWith("-install")) ?? false;

/** The hooks for `pre-install`, or with `install` those before and after it. */
export function hooksOn(hooks: readonly Hook[], event: string): Hook[] {
  return hooks.filter(({ manifest }) => hookEvents(manifest)?.some((name) => name.endsWith(event)));
}

/** Whether a live object is part of a release that Helm has installed. Helm leaves a kept one behind with its marks. */
export function isInstalledByHelm(live: KubeDocument): boolean {
  const kept = helmList(live, "helm.sh/resource-policy")?.includes("keep");
  return !kept && live.metadata.annotations?.["meta.helm.sh/release-name"] !== undefined;
}

/** What the predictable copy of a chart renders in place of a random value. */
export const RANDOM_MARK = "zq7random";
/** What it renders in place of a salted hash, followed by the hashed text in hex. */
export const SALTED_MARK = "zq7salted";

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
  /** Digests of the keys under which they set a value. */
  readonly editedKeys?: string[];
  /** The revision of the release at which it was applied. Absent in a program. */
  readonly revision?: number;
}

/** A field whose value depends on more than the chart and its values. */
export interface Variant {
  readonly pointer: Pointer;
  /** What another render put there. Absent if it had no such field. */
  readonly other?: Json;
  /** The template generates it on the spot, so it is no checksum of another object. */
  readonly standalone?: boolean;
}

/** What rendering a chart more than once showed about one of its objects. */
export interface Variants {
  /** Made at random or from the clock. */
  readonly generated?: Variant[];
  /** Different in a first install with no cluster to ask. The empty pointer means that it has no such object. */
  readonly offline?: Variant[];
  /** That install's whole object, where it differs in more than generated values. Never stored in the state. */
  readonly offlineManifest?: KubeDocument;
  /** With it, the object as the chart rendered it now, before `transform`. Never stored either. */
  readonly onlineManifest?: KubeDocument;
  /** The chart read this very object with `lookup`. */
  readonly lookedUp?: boolean;
  /** Helm would give it a new name at each upgrade. Never stored. */
  readonly namedByRevision?: boolean;
}

/** Whether the object is missing from a first install with no cluster to ask. */
export const needsCluster = (variants: Variants | undefined) => variants?.offline?.[0]?.pointer.length === 0;

export interface Hook {
  readonly id: string;
  readonly manifest: KubeDocument;
  readonly secrets?: Pointer[];
  /** As in `ChartOrigin`. */
  readonly edits?: string;
}

/** All that rendering a chart gave, before `transform`. */
export interface SavedRender {
  /** A digest of all that it was made from, but for the cluster's answers. */
  readonly key: string;
  /** The API paths that the chart looked up. */
  readonly lookups: string[];
  /** Compressed. Only the program reads it. */
  readonly content: string;
}

export interface Release {
  /** `namespace/name` */
  readonly name: string;
  /** As its Chart.yaml has them. Absent in what earlier releases of kubesteady stored. */
  readonly chart?: { readonly name: string; readonly version: string };
  /** Of the chart's files, the values, `apiVersions` and `kubeVersion`. */
  readonly digest: string;
  readonly hooks: Hook[];
  /** Its secret values, and the data of the Secrets that it looked up. Objects may hold them only in part, or encoded. */
  readonly secretTexts?: string[];
  /** The ids of all that the chart rendered, also what `transform` then left out. */
  readonly rendered: string[];
  /** `helm.regenerate` */
  readonly regenerate?: Record<string, string>;
  /** By id. */
  readonly variants: Record<string, Variants>;
  /** The ids of what only a first install with no cluster to ask renders. */
  readonly offlineOnly?: string[];
  /** Its `lookup` found some of its own objects, and no others. */
  readonly looksUpOnlyItself?: boolean;
  /** The chart reads `.Release.IsUpgrade`, and was told true. */
  readonly asUpgrade?: boolean;
  /** Its `lookup` found objects that are not its own. */
  readonly looksUpOthers?: boolean;
  /** The install hooks as an install renders them, where the chart was rendered as an upgrade and they differ. */
  readonly retry?: Pick<Release, "hooks" | "variants">;
  /** What the chart tried to `lookup`, and may not read. */
  readonly denied?: string[];
  /** Why the chart renders only with no cluster to ask. An unchanged release needs no more than that. */
  readonly renderProblem?: string;
  /** Why the chart does not render as an upgrade. It matters only once there is something to upgrade. */
  readonly upgradeProblem?: string;
  readonly savedRender?: SavedRender;
}

/** One install or upgrade, over as many ups as it takes. */
export interface ReleaseAttempt {
  /** Marks the objects that its hooks make. */
  readonly id: string;
  /** The revision that it began as. One that is rolled back leaves that number to the next. */
  readonly revision?: number;
  /** The keys of the hooks that have run to their end. */
  readonly finished: string[];
}

export interface ReleaseRecord extends Pick<
  Release,
  | "name"
  | "chart"
  | "digest"
  | "hooks"
  | "secretTexts"
  | "rendered"
  | "regenerate"
  | "variants"
  | "denied"
  | "savedRender"
> {
  /** Counts the changes of the digest. */
  readonly revision: number;
  /** Begun and not finished, so the next up goes on with it. */
  readonly pending?: ReleaseEvent;
  readonly attempt?: ReleaseAttempt;
}
