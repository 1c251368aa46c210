// Where widely used operators depart from the conventions, or say more than those do.
import { dig, objectsIn } from "../model/json";
import { groupKind } from "../model/object";
import type { KubeDocument } from "../model/object";
import { replicasOf } from "./kinds";
import {
  conditionOf,
  describeCondition,
  failed,
  hasStatus,
  isOutdated,
  isTrue,
  NOT_OBSERVED,
  podReadiness,
  READY,
  statusCount,
  statusIsOutdated,
  trueCondition,
  waiting,
} from "./status";
import type { Readiness } from "./status";
import { checkParts } from "./status-conventions";

/** Returns nothing to leave the verdict to the conventions. */
type Check = (object: KubeDocument) => Readiness | undefined;

function describePhase(object: KubeDocument): string {
  const detail = dig(object, "status", "message") || dig(object, "status", "phaseReason");
  return `status.phase is ${dig(object, "status", "phase")}${detail ? ` (${detail})` : ""}`;
}

/** For kinds that report other things first, and these conditions in the end. */
const requires =
  (...types: string[]): Check =>
  (object) => {
    const missing = types.find((type) => !conditionOf(object, type));
    return missing ? waiting(`it has no ${missing} condition yet`) : undefined;
  };

/** A pause without an end lasts until someone promotes the Rollout, so no wait would see it through. */
function awaitsPromotion(rollout: KubeDocument): boolean {
  const steps = objectsIn(dig(rollout, "spec", "strategy", "canary", "steps"));
  const pause = steps[statusCount(rollout, "currentStepIndex")]?.pause;
  if (pause !== undefined) return dig(pause, "duration") === undefined;
  return dig(rollout, "spec", "strategy", "blueGreen", "autoPromotionEnabled") === false;
}

const argoRollout: Check = (rollout) => {
  const workloadGeneration = rollout.metadata.annotations?.["rollout.argoproj.io/workload-generation"];
  const workloadObserved = dig(rollout, "status", "workloadObservedGeneration");
  if (statusIsOutdated(rollout) || Number(workloadObserved) < Number(workloadGeneration)) return NOT_OBSERVED;
  const phase = dig(rollout, "status", "phase");
  // What the Rollout refers to may be written a moment after it, and the controller looks again every 20 seconds.
  const lacksReference = /^InvalidSpec: .* not found/.test(`${dig(rollout, "status", "message")}`);
  if (phase === "Degraded" && !lacksReference) return failed(describePhase(rollout));
  if (phase === "Healthy" || (phase === "Paused" && awaitsPromotion(rollout))) return READY;
  if (phase) return waiting(describePhase(rollout));

  // Releases before 1.0 have no phase.
  const invalid = trueCondition(rollout, "InvalidSpec");
  if (invalid) return failed(describeCondition(invalid));
  const progress = conditionOf(rollout, "Progressing");
  if (progress && hasStatus(progress, "False")) return failed(describeCondition(progress));
  const [wanted, updated] = [replicasOf(rollout), statusCount(rollout, "updatedReplicas")];
  const pods = podReadiness(wanted, updated, wanted, statusCount(rollout, "availableReplicas"));
  return pods.state === "ready" ? undefined : pods;
};

const argoAnalysis: Check = (run) => {
  const phase = dig(run, "status", "phase");
  if (phase === "Successful") return READY;
  return phase === "Pending" || phase === "Running" ? waiting(describePhase(run)) : failed(describePhase(run));
};

/** `Issuing` is false only after an issuance failed or was denied, and cert-manager then backs off for an hour. */
const certificate: Check = (object) => {
  const issuing = conditionOf(object, "Issuing");
  const gaveUp = issuing && hasStatus(issuing, "False") && !isOutdated(object, issuing.observedGeneration);
  return gaveUp && !isTrue(object, "Ready") ? failed(describeCondition(issuing)) : requires("Ready")(object);
};

const gateway: Check = (object) => checkParts(object, objectsIn(dig(object, "status", "listeners")));

/** A managed resource is `Synced` as soon as the request to create it is sent. */
const crossplaneResource: Check = (object) => {
  if (conditionOf(object, "Synced")?.reason === "ReconcilePaused") return READY;
  return isTrue(object, "Synced") ? requires("Ready")(object) : undefined;
};

/** Its phases are sentences, and only one of them is good. */
const postgresCluster: Check = (cluster) => {
  if (cluster.metadata.annotations?.["cnpg.io/hibernation"] === "on") return READY;
  const phase = dig(cluster, "status", "phase");
  if (typeof phase !== "string") return requires("Ready")(cluster);
  if (phase.includes("unrecoverable")) return failed(describePhase(cluster));
  if (phase !== "Cluster in healthy state") return waiting(describePhase(cluster));
  const [ready, wanted] = [dig(cluster, "status", "readyInstances"), dig(cluster, "spec", "instances")];
  return Number(ready) < Number(wanted) ? waiting(`${ready} of ${wanted} instances are ready`) : undefined;
};

/** By `Kind.group`. The first match is used. */
const OPERATORS: [RegExp, Check][] = [
  [/^Rollout\.argoproj\.io$/, argoRollout],
  [/^(AnalysisRun|Experiment)\.argoproj\.io$/, argoAnalysis],
  [/^Certificate\.cert-manager\.io$/, certificate],
  [/^Gateway\.gateway\.networking\.k8s\.io$/, gateway],
  [/^(Provider|Configuration|Function)\.pkg\.crossplane\.io$/, requires("Installed", "Healthy")],
  [/\.(crossplane|upbound)\.io$/, crossplaneResource],
  [/^Cluster\.postgresql\.cnpg\.io$/, postgresCluster],
  [/^(Prometheus|PrometheusAgent|Alertmanager|ThanosRuler)\.monitoring\.coreos\.com$/, requires("Available")],
];

export const checkOperator: Check = (object) => OPERATORS.find(([kinds]) => kinds.test(groupKind(object)))?.[1](object);

/** No controller will act on it, so its status will not catch up. */
export function isNotReconciled(object: KubeDocument): boolean {
  // Flux never reconciles these, though their definition gives them `observedGeneration: -1`.
  const isStatic =
    groupKind(object) === "HelmRepository.source.toolkit.fluxcd.io" && dig(object, "spec", "type") === "oci";
  return isStatic || dig(object, "spec", "suspend") === true || dig(object, "spec", "paused") === true;
}
