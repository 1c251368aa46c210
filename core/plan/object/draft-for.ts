// Runs the pure merge, and runs it again with what the cluster knows where the first result depends on that.
// An object that is as the last up left it needs no question.
import { isService } from "../../kinds/allocations";
import { isBuiltin } from "../../kinds/kinds";
import type { Cluster } from "../../kube/cluster";
import { catchApiError, isApiError } from "../../kube/errors";
import { openApiOf } from "../../kube/openapi";
import { autoscalerOf, replicaHolderOf, selectorHolderOf } from "../../kube/replica-holders";
import type { Holding } from "../../kube/replica-holders";
import { Draft } from "../../merge/draft";
import type { Normalized } from "../../merge/normalize";
import { Ownership } from "../../merge/ownership";
import { formatPath } from "../../model/path";
import { refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { Applied } from "../../model/state";
import type { Held, RuleSet } from "../../rules/rules";

const REPLICAS = ["spec", "replicas"];
const SELECTOR = ["spec", "selector"];

/** The field managers of a HorizontalPodAutoscaler, KEDA, Flagger and Argo Rollouts. */
const CONTROLLER = /^(kube-controller-manager|keda.*|flagger|rollouts-controller)$/;

function lastSetByController(live: KubeDocument, path: string[]): boolean {
  const owners = path.reduce((outer, step) => outer.at(step), Ownership.of(live));
  return owners.others().some(({ manager }) => CONTROLLER.test(manager ?? ""));
}

interface Hold {
  readonly held?: Held;
  readonly notes?: string[];
}

/** Without permission to look for the holder, it goes by who set the field last. */
function holdOf(live: KubeDocument, field: Held, { holder, unlisted }: Holding): Hold {
  const path = ["spec", field];
  if (holder || (unlisted.length > 0 && lastSetByController(live, path))) return { held: field };
  if (unlisted.length === 0) return {};
  const kinds = unlisted.join(" or ");
  return {
    notes: [
      `There is no permission to list ${kinds} objects, so it is not known whether one sets ${formatPath(path)}.`,
    ],
  };
}

async function findHold(cluster: Cluster, draft: Draft): Promise<Hold> {
  const { live } = draft;
  if (isService(live)) {
    return draft.overwrites(SELECTOR) ? holdOf(live, "selector", await selectorHolderOf(cluster, live)) : {};
  }
  if (!draft.overwrites(REPLICAS) && !draft.reports(REPLICAS)) return {};
  // kube-downscaler has no object of its own, and marks the workload for as long as it holds it.
  if (live.metadata.annotations?.["downscaler/original-replicas"] !== undefined) return { held: "replicas" };
  if (draft.overwrites(REPLICAS)) return holdOf(live, "replicas", await replicaHolderOf(cluster, live));
  // An undeclared count stays either way. Whether to report it is not worth more than one list in every preview.
  const held = lastSetByController(live, REPLICAS) || (await autoscalerOf(cluster, live)).holder !== undefined;
  return held ? { held: "replicas" } : {};
}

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
  if (!first.looksChanged) return first;
  const { held, notes } = await findHold(cluster, first);
  const second = held ? new Draft(desired, last, live, rules.for(ref, held)) : first;
  const openApi = !isBuiltin(live) && second.looksChanged ? await openApiOf(cluster, live) : undefined;
  const pinnedImages = second.mayBePinned ? await findPinnedImages(cluster, second) : undefined;
  const minorVersion = second.dependsOnVersion ? parseInt((await cluster.version()).split(".")[1] ?? "") : undefined;
  if (!notes && !openApi && !pinnedImages && !minorVersion) return second;
  return new Draft(desired, last, live, rules.for(ref, held), { openApi, pinnedImages, minorVersion, notes });
}
