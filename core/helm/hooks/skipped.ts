// What `helm template`, cdk8s or kustomize makes of a chart still holds its hooks, and has no release to run them for.
// A hook for an install or an upgrade is applied as an ordinary object. Any other would run at the wrong time.
import { looksNamespaced } from "../../kinds/kinds";
import { keyOf, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import type { Program } from "../../model/program";
import { hookEvents } from "../../model/release";
import type { State } from "../../model/state";

const OTHER_EVENT = /^((pre|post)-(delete|rollback)|test(-success|-failure)?)$/;

export function isSkippedHook(manifest: KubeDocument): boolean {
  return hookEvents(manifest)?.every((event) => OTHER_EVENT.test(event)) ?? false;
}

export function skippedHookPlan(manifest: KubeDocument, namespace: string): ObjectPlan {
  const ref = {
    ...refOf(manifest),
    namespace: looksNamespaced(manifest) ? manifest.metadata.namespace || namespace : undefined,
  };
  return withNote(
    { ...emptyPlan(ref), hook: hookEvents(manifest)?.join(",") },
    "It is not applied, since it is a Helm hook for a delete, a rollback or a test. To have delete and rollback hooks run, give the chart as `helm`. To apply it anyway, remove its helm.sh/hook annotation.",
  );
}

/** Each is told of once, so that the plan after an update is empty. */
export function newlySkippedHooks({ skippedHooks = [] }: Program, state: State | undefined): ObjectPlan[] {
  const told = new Set(state?.skippedHooks);
  return skippedHooks.filter((plan) => !told.has(keyOf(plan)));
}
