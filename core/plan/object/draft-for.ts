// Runs the pure merge, and runs it again with what the cluster knows where the first result depends on that.
// An object that is as the last up left it needs no question.
import { isBuiltin } from "../../kinds/kinds";
import type { Cluster } from "../../kube/cluster";
import { catchApiError, isApiError } from "../../kube/errors";
import { openApiOf } from "../../kube/openapi";
import { Draft } from "../../merge/draft";
import type { Normalized } from "../../merge/normalize";
import { refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { Applied } from "../../model/state";
import type { RuleSet } from "../../rules/rules";
import { findLeftToOthers } from "./left-to-others";

async function findPinnedImages(cluster: Cluster, draft: Draft): Promise<string[]> {
  const answer = await catchApiError(cluster.apply(draft.body, true));
  return isApiError(answer) ? [] : draft.pinnedImages(answer);
}

export async function draftFor(
  cluster: Cluster,
  rules: RuleSet,
  desired: Normalized,
  live: KubeDocument,
  last?: Applied,
): Promise<Draft> {
  const ref = refOf(desired.manifest);
  const first = new Draft(desired, last, live, rules.for(ref));
  if (!first.looksChanged && first.disputed.length === 0) return first;
  const { rules: more, notes } = await findLeftToOthers(cluster, first);
  const second = more ? new Draft(desired, last, live, rules.for(ref, more)) : first;
  const openApi = !isBuiltin(live) && second.looksChanged ? await openApiOf(cluster, live) : undefined;
  const pinnedImages = second.mayBePinned ? await findPinnedImages(cluster, second) : undefined;
  const minorVersion = second.dependsOnVersion ? parseInt((await cluster.version()).split(".")[1] ?? "") : undefined;
  if (!notes && !openApi && !pinnedImages && !minorVersion) return second;
  return new Draft(desired, last, live, rules.for(ref, more), { openApi, pinnedImages, minorVersion, notes });
}
