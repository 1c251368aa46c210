// Declared fields that a controller sets in place of the program, because another object of the cluster says so.
import { isService } from "../../kinds/allocations";
import { replicasOf } from "../../kinds/kinds";
import { mayRouteTraffic, trafficFieldsOf } from "../../kinds/traffic";
import type { Cluster } from "../../kube/cluster";
import { autoscalerOf, replicaHolderOf, rolloutsIn, selectorHolderOf } from "../../kube/replica-holders";
import type { Holding } from "../../kube/replica-holders";
import type { Draft } from "../../merge/draft";
import { Ownership } from "../../merge/ownership";
import { formatPath } from "../../model/path";
import type { KubeDocument } from "../../model/object";
import { CONTROLLER_RULES } from "../../rules/builtin";
import type { NamedRules } from "../../rules/builtin";

const REPLICAS = ["spec", "replicas"];
const SELECTOR = ["spec", "selector"];

/** The field managers of a HorizontalPodAutoscaler, KEDA, Flagger and Argo Rollouts. */
const CONTROLLER = /^(kube-controller-manager|keda.*|flagger|rollouts-controller)$/;

function lastSetByController(live: KubeDocument, path: string[]): boolean {
  const owners = path.reduce((outer, step) => outer.at(step), Ownership.of(live));
  return owners.others().some(({ manager }) => CONTROLLER.test(manager ?? ""));
}

interface LeftToOthers {
  readonly rules?: NamedRules;
  readonly notes?: string[];
}

/** Without permission to look for the holder, it goes by who set the field last. */
function judge(live: KubeDocument, field: "replicas" | "selector", holding: Holding): LeftToOthers {
  const { holder, unlisted, switchedOff } = holding;
  const path = ["spec", field];
  if (holder || (unlisted.length > 0 && lastSetByController(live, path))) return { rules: CONTROLLER_RULES[field] };
  const kinds = unlisted.join(" or ");
  const notes = [
    switchedOff && `The HorizontalPodAutoscaler ${switchedOff.metadata.name} does nothing while this has 0 replicas.`,
    kinds &&
      `There is no permission to list ${kinds} objects, so it is not known whether one sets ${formatPath(path)}.`,
  ].filter((note) => typeof note === "string" && note !== "") as string[];
  return notes.length > 0 ? { notes } : {};
}

async function findScaler(cluster: Cluster, draft: Draft): Promise<LeftToOthers> {
  const { live } = draft;
  if (!draft.overwrites(REPLICAS) && !draft.reports(REPLICAS)) return {};
  // kube-downscaler has no object of its own, and marks the workload for as long as it holds it.
  if (live.metadata.annotations?.["downscaler/original-replicas"] !== undefined)
    return { rules: CONTROLLER_RULES.replicas };
  if (draft.overwrites(REPLICAS)) return judge(live, "replicas", await replicaHolderOf(cluster, live));
  // An undeclared count stays either way. Whether to report it is not worth more than one list in every preview.
  if (lastSetByController(live, REPLICAS)) return { rules: CONTROLLER_RULES.replicas };
  if (replicasOf(live) === 0) return judge(live, "replicas", await replicaHolderOf(cluster, live));
  return (await autoscalerOf(cluster, live)).holder ? { rules: CONTROLLER_RULES.replicas } : {};
}

async function findTrafficRouter(cluster: Cluster, draft: Draft): Promise<LeftToOthers> {
  const { live } = draft;
  const hasManagedCertificates = live.metadata.annotations?.["networking.gke.io/managed-certificates"] !== undefined;
  const certificates = hasManagedCertificates ? CONTROLLER_RULES.certificates : undefined;
  if (!draft.disputed.some((path) => mayRouteTraffic(live, path))) return { rules: certificates };
  const rollouts = await rolloutsIn(cluster, live);
  const fields = rollouts.known ? rollouts.value.flatMap((rollout) => trafficFieldsOf(rollout, live)) : [];
  if (fields.length > 0) return { rules: { ...certificates, "Argo Rollouts' traffic": { fields } } };
  if (rollouts.known) return { rules: certificates };
  return { rules: { ...certificates, ...CONTROLLER_RULES.traffic } };
}

/** It asks the cluster only about a value that someone else has written, and that no rule covers. */
export async function findLeftToOthers(cluster: Cluster, draft: Draft): Promise<LeftToOthers> {
  const { live } = draft;
  if (isService(live))
    return draft.overwrites(SELECTOR) ? judge(live, "selector", await selectorHolderOf(cluster, live)) : {};
  const scaler = await findScaler(cluster, draft);
  return scaler.rules || scaler.notes ? scaler : findTrafficRouter(cluster, draft);
}
