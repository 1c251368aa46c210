// Whether a change replaces running pods, as far as the object itself tells.
import { endOf } from "../kinds/completion";
import { isBuiltin, isJob, quirksOf, replicasOf } from "../kinds/kinds";
import { restartsContainer } from "../kinds/pod-changes";
import { isPodSpec } from "../kinds/references";
import { isPausedByReloader } from "../kinds/reloader";
import { dig, field, hasUnknown, UNKNOWN } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument } from "../model/object";
import { metadataKey, overlaps } from "../model/path";
import type { Path } from "../model/path";
import type { Difference } from "./diff";

export interface Rollout {
  readonly rollout: boolean | "unknown";
  readonly causes: readonly Difference[];
}

const NONE: Rollout = { rollout: false, causes: [] };

const hasPods = (live: KubeDocument, after: KubeDocument) => replicasOf(live) > 0 && replicasOf(after) > 0;

/** Whether a change of template would replace running pods now. */
export function followsTemplate(live: KubeDocument, after: KubeDocument): boolean {
  const follows = isPausedByReloader(after) || (quirksOf(live).rolling?.(after) ?? 0) > 0;
  return follows && hasPods(live, after);
}

function insidePodTemplate(root: Json, path: Path): boolean {
  let value: Json | undefined = root;
  for (const step of path) {
    value = typeof step === "string" ? field(value, step) : step.item;
    if (isPodSpec(field(value, "spec"))) return true;
  }
  return metadataKey(path)?.in === "template" || path.includes("containers");
}

function because(causes: readonly Difference[]): Rollout {
  if (causes.length === 0) return NONE;
  // An unknown value may turn out to be the one that is there already.
  const certain = causes.some(({ path, before, after }) => {
    const unknownKey = path.some((step) => typeof step !== "string" && hasUnknown(step.key));
    return !unknownKey && (before === undefined ? after !== UNKNOWN : !hasUnknown(after));
  });
  return { rollout: certain ? true : "unknown", causes };
}

/** The Job controller deletes the pods that it may no longer run, and their work is lost. */
function stopsPodsOfJob({ path, before, after }: Difference, live: KubeDocument): boolean {
  if (endOf(live) || dig(live, "spec", "suspend") === true) return false;
  if (overlaps(path, ["spec", "suspend"])) return after === true || after === UNKNOWN;
  return overlaps(path, ["spec", "parallelism"]) && (after === UNKNOWN || Number(after ?? 1) < Number(before));
}

/** Whether these differences replace running pods, and which of them do. */
export function predictRollout(live: KubeDocument, after: KubeDocument, differences: readonly Difference[]): Rollout {
  const { rolling, behind, restartsInPlace } = quirksOf(live);
  const under = (...names: string[]) => differences.filter(({ path }) => overlaps(path, names));
  if (restartsInPlace) return because(differences.filter(({ path }) => restartsContainer(path, live, after)));
  if (isJob(live)) return because(differences.filter((change) => stopsPodsOfJob(change, live)));
  if (!rolling) {
    // What an operator does about a changed pod template is up to the operator.
    const causes = isBuiltin(live) ? [] : differences.filter(({ path }) => insidePodTemplate(live, path));
    return causes.length > 0 ? { rollout: "unknown", causes } : NONE;
  }
  // An Argo Rollout restarts its pods for `restartAt` even while it is paused.
  const restarts = hasPods(live, after)
    ? under("spec", "restartAt").filter((change) => change.after !== undefined)
    : [];
  // A StatefulSet's pods are named by their ordinals, so another start means other pods.
  const start = (object: KubeDocument) => dig(object, "spec", "ordinals", "start") ?? 0;
  if (hasPods(live, after) && start(live) !== start(after)) restarts.push(...under("spec", "ordinals"));
  if (!followsTemplate(live, after)) return because(restarts);
  const changed = because([...under("spec", "template"), ...under("spec", "workloadRef", "name"), ...restarts]);
  if (changed.rollout) return changed;
  // Resuming, leaving OnDelete or lowering a partition lets an earlier change through.
  const released =
    rolling({ ...after, spec: { ...(after.spec as object), replicas: replicasOf(live) } }) > rolling(live);
  return released && behind?.(live) ? because([...under("spec", "paused"), ...under("spec", "updateStrategy")]) : NONE;
}
