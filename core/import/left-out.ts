// Which live objects get no manifest, and why.
import type { Graph } from "../graph/graph";
import { makerOf } from "../graph/maker";
import { isClaim } from "../graph/owners";
import { deletesItself, deployerOf, helmReleaseOf, isJob, isSecretKind, isStatefulSet } from "../kinds/kinds";
import { isTrue } from "../kinds/status";
import type { Omission } from "../model/import";
import { dig } from "../model/json";
import { marksOf, writtenByUs } from "../model/marks";
import { groupKind, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { isPatchManager } from "../model/patch";
import { hookEvents } from "../model/release";
import { CONTROLLERS } from "../rules/builtin";

/** A mesh or a distribution puts these into every namespace. */
const IN_EVERY_NAMESPACE = ["kube-root-ca.crt", "istio-ca-root-cert", "openshift-service-ca.crt"];

/** A controller fills a Secret that has one of these annotations. */
const FILLED_SECRETS = {
  "cert-manager.io/certificate-name": "cert-manager",
  "kubernetes.io/service-account.uid": "Kubernetes",
};

const managersOf = ({ metadata }: KubeDocument) => metadata.managedFields?.map(({ manager = "" }) => manager) ?? [];

function isMadeByKubernetes(object: KubeDocument, graph: Graph): boolean {
  const { name, namespace, labels, annotations } = object.metadata;
  const managers = managersOf(object);
  if (managers.length > 0 && managers.every((manager) => CONTROLLERS.includes(manager))) return true;
  switch (groupKind(object)) {
    case "ConfigMap":
      return IN_EVERY_NAMESPACE.includes(name);
    case "ServiceAccount":
      return (
        name === "default" &&
        !labels &&
        !annotations &&
        !object.imagePullSecrets &&
        !("automountServiceAccountToken" in object)
      );
    case "Endpoints":
      return dig(graph.get({ apiVersion: "v1", kind: "Service", namespace, name }), "spec", "selector") !== undefined;
    default:
      return false;
  }
}

/** Who made it, if that was no person. */
function controllerBehind(object: KubeDocument, graph: Graph): string | undefined {
  const owner =
    makerOf(object) ?? (isClaim(object) ? graph.ownersOf(object).map(refOf).find(isStatefulSet) : undefined);
  if (owner) return `${owner.kind} ${owner.name}`;
  if (isMadeByKubernetes(object, graph)) return "Kubernetes";
  if (groupKind(object) === "Lease.coordination.k8s.io") return "a leader election";
  const { annotations = {}, labels } = object.metadata;
  if (labels?.owner === "helm" && object.metadata.name.startsWith("sh.helm.release.")) return "Helm";
  return isSecretKind(object) ? Object.entries(FILLED_SECRETS).find(([key]) => key in annotations)?.[1] : undefined;
}

/** Terraform leaves no mark that says whether it still has an object, so its objects are imported. */
function otherDeployerOf(object: KubeDocument): string | undefined {
  const deployer = deployerOf(object);
  if (deployer && deployer !== "Terraform") return deployer;
  if (hookEvents(object)) return "Helm (a hook)";
  return managersOf(object).some((manager) => /^argocd-(application-)?controller$/.test(manager))
    ? "Argo CD"
    : undefined;
}

/** Only the Patch's stack knows whether what it wrote is secret. */
export const isPatched = (object: KubeDocument) => managersOf(object).some(isPatchManager);

export interface Wishes {
  /** The user gave this object's name, and so takes it from whoever deployed it. */
  readonly named: boolean;
  readonly withSecrets: boolean;
}

/** Undefined if the object gets a manifest. */
export function omissionOf(object: KubeDocument, graph: Graph, { named, withSecrets }: Wishes): Omission | undefined {
  const controller = controllerBehind(object, graph);
  if (controller) return { reason: "controller", by: controller };
  if (object.metadata.deletionTimestamp) return { reason: "terminating" };

  const { stack, stackName } = marksOf(object);
  if (stack !== undefined && writtenByUs(object)) return { reason: "stack", by: stackName ?? stack };
  const deployer = named ? undefined : otherDeployerOf(object);
  if (deployer) return { reason: "deployer", by: deployer, release: helmReleaseOf(object) };

  if (isJob(object) && (isTrue(object, "Failed") || deletesItself(object))) return { reason: "would-run-again" };
  if (withSecrets) return undefined;
  if (isSecretKind(object)) return { reason: "secret" };
  return isPatched(object) ? { reason: "patched" } : undefined;
}
