import { RELOADER_ENV_PREFIX, RESTART_STAMPS, SECRET_OPERATOR_STAMPS } from "../kinds/stamps";
import type { Rule } from "../model/settings";

const POD_SPECS = ["spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"];

/** The field managers of Kubernetes' own controllers. k3s runs them all under its own name. */
export const CONTROLLERS = [
  "kube-controller-manager",
  "kube-scheduler",
  "kube-apiserver",
  "kubelet",
  "cloud-controller-manager",
  "clusterrole-aggregation-controller",
  "k3s",
];

export type NamedRules = Record<string, Rule>;

/** In force where another object of the cluster has a controller set these fields. */
export const CONTROLLER_RULES = {
  replicas: { "autoscaled replicas": { fields: ["spec.replicas"] } },
  selector: { "Flagger's selector": { fields: ["spec.selector"] } },
  certificates: {
    "GKE's managed certificates": { annotations: [String.raw`^ingress\.gcp\.kubernetes\.io/pre-shared-cert$`] },
  },
  /** For want of permission to see which fields a Rollout names. */
  traffic: {
    "Argo Rollouts' traffic": {
      fields: ["spec.*[*].*[*].weight", "spec.weighted.services[*].weight", 'metadata.annotations["*/actions.*"]'],
      managers: ["rollouts-controller"],
    },
  },
} satisfies Record<string, NamedRules>;

/** Keys are exact or narrow, since users set keys of their own under the same vendors. */
export const BUILTIN_RULES: Record<string, Rule> = {
  // Controllers are meant to overwrite these, so they match even where the program declares them.
  "restart stamps": { in: "template", annotations: Object.keys(RESTART_STAMPS) },
  "secret operators' stamps": { annotations: Object.keys(SECRET_OPERATOR_STAMPS) },
  "Argo Rollouts' restart": { match: { apiVersion: "argoproj.io/*", kind: "Rollout" }, fields: ["spec.restartAt"] },
  // Istio's chart declares Ignore, and istiod sets Fail once it can answer.
  "istiod's failurePolicy": {
    match: { kind: "ValidatingWebhookConfiguration" },
    fields: ["webhooks[*].failurePolicy"],
    managers: ["pilot-discovery"],
  },
  "webhook caBundle": {
    match: { apiVersion: "admissionregistration.k8s.io/*" },
    fields: ["webhooks[*].clientConfig.caBundle"],
  },
  "conversion caBundle": {
    match: { kind: "CustomResourceDefinition" },
    fields: ["spec.conversion.webhook.clientConfig.caBundle"],
  },
  "APIService caBundle": { match: { kind: "APIService" }, fields: ["spec.caBundle"] },
  // A program may declare the Secret with empty values, so that pods can mount it before it is issued.
  "issued certificate": {
    match: { apiVersion: "v1", kind: "Secret" },
    managers: ["cert-manager-certificates-issuing"],
  },

  // The rest match only what the program does not declare.
  "Reloader's env": {
    undeclaredOnly: true,
    fields: POD_SPECS.map((spec) => `${spec}.*ontainers[*].env[name=${RELOADER_ENV_PREFIX}*]`),
  },
  "service account secrets": {
    match: { apiVersion: "v1", kind: "ServiceAccount" },
    undeclaredOnly: true,
    fields: ["secrets", "imagePullSecrets[name=*-dockercfg-*]"],
  },
  "Argo Rollouts' selector": {
    match: { apiVersion: "v1", kind: "Service" },
    undeclaredOnly: true,
    fields: ["spec.selector.rollouts-pod-template-hash"],
  },
  "Argo Rollouts' subsets": {
    match: { apiVersion: "networking.istio.io/*", kind: "DestinationRule" },
    undeclaredOnly: true,
    fields: ["spec.subsets[*].labels.rollouts-pod-template-hash"],
  },
  "Flagger's scale to zero": {
    match: { kind: "DaemonSet" },
    undeclaredOnly: true,
    fields: ['spec.template.spec.nodeSelector["flagger.app/scale-to-zero"]'],
  },
  "AKS's namespace exclusions": {
    match: { apiVersion: "admissionregistration.k8s.io/*" },
    undeclaredOnly: true,
    fields: ["control-plane", "kubernetes.azure.com/managedby"].map(
      (key) => `webhooks[*].namespaceSelector.matchExpressions[key=${key}]`,
    ),
  },
  "template keys": {
    in: "template",
    undeclaredOnly: true,
    annotations: [String.raw`^cloudwatch\.aws\.amazon\.com/auto-annotate-`],
  },
  "Job labels": {
    undeclaredOnly: true,
    labels: [String.raw`^(batch\.kubernetes\.io/)?(job-name|controller-uid)$`],
  },
  "cert-manager": {
    match: { apiVersion: "v1", kind: "Secret" },
    in: "object",
    undeclaredOnly: true,
    annotations: [String.raw`^cert-manager\.io/(certificate-name|issuer-(name|kind|group))$`],
  },
  "controller keys": {
    in: "object",
    undeclaredOnly: true,
    annotations: [
      String.raw`^kubernetes\.io/(change-cause|service-account\.uid)$`,
      String.raw`^kubectl\.kubernetes\.io/last-applied-configuration$`,
      String.raw`^pv\.kubernetes\.io/(bind-completed|bound-by-controller|provisioned-by|migrated-to)$`,
      String.raw`^volume\.kubernetes\.io/selected-node$`,
      String.raw`^volume(\.beta)?\.kubernetes\.io/storage-provisioner$`,
      String.raw`^deployment\.reloader\.stakater\.com/paused-at$`,
      String.raw`^wave\.pusher\.com/scheduling-disabled$`,
      String.raw`^(field\.cattle\.io/publicEndpoints|cattle\.io/status|lifecycle\.cattle\.io/create\.namespace-auth)$`,
      String.raw`^argo-rollouts\.argoproj\.io/managed-by-rollouts$`,
      String.raw`^rollouts\.argoproj\.io/managed-alb-actions$`,
      String.raw`^rollout\.argoproj\.io/(revision|workload-generation)$`,
      String.raw`^argocd\.argoproj\.io/refresh$`,
      String.raw`^reconcile\.fluxcd\.io/requestedAt$`,
      String.raw`^(propagationpolicy\.karmada\.io/(name|namespace)|clusterpropagationpolicy\.karmada\.io/name)$`,
      String.raw`^cloud\.google\.com/neg(-status)?$`,
      String.raw`^ingress\.kubernetes\.io/(backends|url-map|(https-)?(forwarding-rule|target-proxy)|ssl-cert|static-ip)$`,
      String.raw`^autopilot\.gke\.io/(resource-adjustment|warden-version)$`,
      String.raw`^kubernetes\.digitalocean\.com/load-balancer-id$`,
      String.raw`^metallb\.(io|universe\.tf)/ip-allocated-from-pool$`,
      String.raw`^openshift\.io/(sa\.scc\.(mcs|uid-range|supplemental-groups)|internal-registry-pull-secret-ref)$`,
      String.raw`^service\.(alpha|beta)\.openshift\.io/serving-cert-signed-by$`,
      String.raw`^policies\.kyverno\.io/last-applied-patches$`,
      String.raw`^kopf\.zalando\.org/last-handled-configuration$`,
      String.raw`^pulumi\.com/autonamed$`,
      String.raw`^downscaler/original-replicas$`,
      String.raw`^serving\.knative\.dev/(creator|lastModifier)$`,
    ],
    labels: [
      String.raw`^kubernetes\.io/(metadata\.name|legacy-token-last-used)$`,
      String.raw`^(cluster)?propagationpolicy\.karmada\.io/permanent-id$`,
      String.raw`^olm\.operatorgroup\.uid/`,
      String.raw`^scaledobject\.keda\.sh/name$`,
      String.raw`^velero\.io/(backup|restore)-name$`,
    ],
  },
};

/** In force even with `builtinRules: false`: without them a plan could fight Kubernetes itself, or a `Patch`, for ever. */
export const KUBERNETES_RULES: Record<string, Rule> = {
  "aggregated rules": {
    match: { kind: "ClusterRole" },
    fields: ["rules"],
    managers: ["clusterrole-aggregation-controller"],
  },
  "Kubernetes controllers": { undeclaredOnly: true, managers: CONTROLLERS },
  // A manifest that was saved from a cluster declares these.
  "revision counters": {
    in: "object",
    annotations: [
      String.raw`^deployment\.kubernetes\.io/revision$`,
      String.raw`^deprecated\.daemonset\.template\.generation$`,
    ],
  },
  patches: { undeclaredOnly: true, managers: ["kubesteady-patch-*"] },
};
