// pulumi-kubernetes' classes for the stable built-in kinds. Only its types are used: loading it takes most of a second.
/* eslint-disable @typescript-eslint/no-namespace -- `k8s.apps.v1.Deployment` has to be both a value and a type. */
import type * as k8s from "@pulumi/kubernetes";
import { CustomResource as TypedCustomResource, typed } from "./typed";

export { Provider } from "../provider";
export type { ProviderArgs } from "../provider";
export type { types } from "@pulumi/kubernetes";
export type { TypedOptions } from "./typed";

export namespace apiextensions {
  export class CustomResource extends TypedCustomResource {}
}

export namespace admissionregistration.v1 {
  export class MutatingAdmissionPolicy extends typed<
    k8s.admissionregistration.v1.MutatingAdmissionPolicyArgs,
    k8s.admissionregistration.v1.MutatingAdmissionPolicy
  >("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", ["spec"]) {}
  export type MutatingAdmissionPolicyArgs = k8s.admissionregistration.v1.MutatingAdmissionPolicyArgs;
  export class MutatingAdmissionPolicyBinding extends typed<
    k8s.admissionregistration.v1.MutatingAdmissionPolicyBindingArgs,
    k8s.admissionregistration.v1.MutatingAdmissionPolicyBinding
  >("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicyBinding", ["spec"]) {}
  export type MutatingAdmissionPolicyBindingArgs = k8s.admissionregistration.v1.MutatingAdmissionPolicyBindingArgs;
  export class MutatingWebhookConfiguration extends typed<
    k8s.admissionregistration.v1.MutatingWebhookConfigurationArgs,
    k8s.admissionregistration.v1.MutatingWebhookConfiguration
  >("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", ["webhooks"]) {}
  export type MutatingWebhookConfigurationArgs = k8s.admissionregistration.v1.MutatingWebhookConfigurationArgs;
  export class ValidatingAdmissionPolicy extends typed<
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyArgs,
    k8s.admissionregistration.v1.ValidatingAdmissionPolicy
  >("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", ["spec", "status"]) {}
  export type ValidatingAdmissionPolicyArgs = k8s.admissionregistration.v1.ValidatingAdmissionPolicyArgs;
  export class ValidatingAdmissionPolicyBinding extends typed<
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyBindingArgs,
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyBinding
  >("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", ["spec"]) {}
  export type ValidatingAdmissionPolicyBindingArgs = k8s.admissionregistration.v1.ValidatingAdmissionPolicyBindingArgs;
  export class ValidatingWebhookConfiguration extends typed<
    k8s.admissionregistration.v1.ValidatingWebhookConfigurationArgs,
    k8s.admissionregistration.v1.ValidatingWebhookConfiguration
  >("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", ["webhooks"]) {}
  export type ValidatingWebhookConfigurationArgs = k8s.admissionregistration.v1.ValidatingWebhookConfigurationArgs;
}

export namespace apiextensions.v1 {
  export class CustomResourceDefinition extends typed<
    k8s.apiextensions.v1.CustomResourceDefinitionArgs,
    k8s.apiextensions.v1.CustomResourceDefinition
  >("apiextensions.k8s.io/v1", "CustomResourceDefinition", ["spec", "status"]) {}
  export type CustomResourceDefinitionArgs = k8s.apiextensions.v1.CustomResourceDefinitionArgs;
}

export namespace apiregistration.v1 {
  export class APIService extends typed<k8s.apiregistration.v1.APIServiceArgs, k8s.apiregistration.v1.APIService>(
    "apiregistration.k8s.io/v1",
    "APIService",
    ["spec", "status"],
  ) {}
  export type APIServiceArgs = k8s.apiregistration.v1.APIServiceArgs;
}

export namespace apps.v1 {
  export class DaemonSet extends typed<k8s.apps.v1.DaemonSetArgs, k8s.apps.v1.DaemonSet>("apps/v1", "DaemonSet", [
    "spec",
    "status",
  ]) {}
  export type DaemonSetArgs = k8s.apps.v1.DaemonSetArgs;
  export class Deployment extends typed<k8s.apps.v1.DeploymentArgs, k8s.apps.v1.Deployment>("apps/v1", "Deployment", [
    "spec",
    "status",
  ]) {}
  export type DeploymentArgs = k8s.apps.v1.DeploymentArgs;
  export class ReplicaSet extends typed<k8s.apps.v1.ReplicaSetArgs, k8s.apps.v1.ReplicaSet>("apps/v1", "ReplicaSet", [
    "spec",
    "status",
  ]) {}
  export type ReplicaSetArgs = k8s.apps.v1.ReplicaSetArgs;
  export class StatefulSet extends typed<k8s.apps.v1.StatefulSetArgs, k8s.apps.v1.StatefulSet>(
    "apps/v1",
    "StatefulSet",
    ["spec", "status"],
  ) {}
  export type StatefulSetArgs = k8s.apps.v1.StatefulSetArgs;
}

export namespace autoscaling.v1 {
  export class HorizontalPodAutoscaler extends typed<
    k8s.autoscaling.v1.HorizontalPodAutoscalerArgs,
    k8s.autoscaling.v1.HorizontalPodAutoscaler
  >("autoscaling/v1", "HorizontalPodAutoscaler", ["spec", "status"]) {}
  export type HorizontalPodAutoscalerArgs = k8s.autoscaling.v1.HorizontalPodAutoscalerArgs;
}

export namespace autoscaling.v2 {
  export class HorizontalPodAutoscaler extends typed<
    k8s.autoscaling.v2.HorizontalPodAutoscalerArgs,
    k8s.autoscaling.v2.HorizontalPodAutoscaler
  >("autoscaling/v2", "HorizontalPodAutoscaler", ["spec", "status"]) {}
  export type HorizontalPodAutoscalerArgs = k8s.autoscaling.v2.HorizontalPodAutoscalerArgs;
}

export namespace batch.v1 {
  export class CronJob extends typed<k8s.batch.v1.CronJobArgs, k8s.batch.v1.CronJob>("batch/v1", "CronJob", [
    "spec",
    "status",
  ]) {}
  export type CronJobArgs = k8s.batch.v1.CronJobArgs;
  export class Job extends typed<k8s.batch.v1.JobArgs, k8s.batch.v1.Job>("batch/v1", "Job", ["spec", "status"]) {}
  export type JobArgs = k8s.batch.v1.JobArgs;
}

export namespace certificates.v1 {
  export class CertificateSigningRequest extends typed<
    k8s.certificates.v1.CertificateSigningRequestArgs,
    k8s.certificates.v1.CertificateSigningRequest
  >("certificates.k8s.io/v1", "CertificateSigningRequest", ["spec", "status"]) {}
  export type CertificateSigningRequestArgs = k8s.certificates.v1.CertificateSigningRequestArgs;
  export class ClusterTrustBundle extends typed<
    k8s.certificates.v1.ClusterTrustBundleArgs,
    k8s.certificates.v1.ClusterTrustBundle
  >("certificates.k8s.io/v1", "ClusterTrustBundle", ["spec"]) {}
  export type ClusterTrustBundleArgs = k8s.certificates.v1.ClusterTrustBundleArgs;
  export class PodCertificateRequest extends typed<
    k8s.certificates.v1.PodCertificateRequestArgs,
    k8s.certificates.v1.PodCertificateRequest
  >("certificates.k8s.io/v1", "PodCertificateRequest", ["spec", "status"]) {}
  export type PodCertificateRequestArgs = k8s.certificates.v1.PodCertificateRequestArgs;
}

export namespace coordination.v1 {
  export class Lease extends typed<k8s.coordination.v1.LeaseArgs, k8s.coordination.v1.Lease>(
    "coordination.k8s.io/v1",
    "Lease",
    ["spec"],
  ) {}
  export type LeaseArgs = k8s.coordination.v1.LeaseArgs;
}

export namespace core.v1 {
  export class ConfigMap extends typed<k8s.core.v1.ConfigMapArgs, k8s.core.v1.ConfigMap>("v1", "ConfigMap", [
    "binaryData",
    "data",
    "immutable",
  ]) {}
  export type ConfigMapArgs = k8s.core.v1.ConfigMapArgs;
  export class Endpoints extends typed<k8s.core.v1.EndpointsArgs, k8s.core.v1.Endpoints>("v1", "Endpoints", [
    "subsets",
  ]) {}
  export type EndpointsArgs = k8s.core.v1.EndpointsArgs;
  export class LimitRange extends typed<k8s.core.v1.LimitRangeArgs, k8s.core.v1.LimitRange>("v1", "LimitRange", [
    "spec",
  ]) {}
  export type LimitRangeArgs = k8s.core.v1.LimitRangeArgs;
  export class Namespace extends typed<k8s.core.v1.NamespaceArgs, k8s.core.v1.Namespace>("v1", "Namespace", [
    "spec",
    "status",
  ]) {}
  export type NamespaceArgs = k8s.core.v1.NamespaceArgs;
  export class Node extends typed<k8s.core.v1.NodeArgs, k8s.core.v1.Node>("v1", "Node", ["spec", "status"]) {}
  export type NodeArgs = k8s.core.v1.NodeArgs;
  export class PersistentVolume extends typed<k8s.core.v1.PersistentVolumeArgs, k8s.core.v1.PersistentVolume>(
    "v1",
    "PersistentVolume",
    ["spec", "status"],
  ) {}
  export type PersistentVolumeArgs = k8s.core.v1.PersistentVolumeArgs;
  export class PersistentVolumeClaim extends typed<
    k8s.core.v1.PersistentVolumeClaimArgs,
    k8s.core.v1.PersistentVolumeClaim
  >("v1", "PersistentVolumeClaim", ["spec", "status"]) {}
  export type PersistentVolumeClaimArgs = k8s.core.v1.PersistentVolumeClaimArgs;
  export class Pod extends typed<k8s.core.v1.PodArgs, k8s.core.v1.Pod>("v1", "Pod", ["spec", "status"]) {}
  export type PodArgs = k8s.core.v1.PodArgs;
  export class PodTemplate extends typed<k8s.core.v1.PodTemplateArgs, k8s.core.v1.PodTemplate>("v1", "PodTemplate", [
    "template",
  ]) {}
  export type PodTemplateArgs = k8s.core.v1.PodTemplateArgs;
  export class ReplicationController extends typed<
    k8s.core.v1.ReplicationControllerArgs,
    k8s.core.v1.ReplicationController
  >("v1", "ReplicationController", ["spec", "status"]) {}
  export type ReplicationControllerArgs = k8s.core.v1.ReplicationControllerArgs;
  export class ResourceQuota extends typed<k8s.core.v1.ResourceQuotaArgs, k8s.core.v1.ResourceQuota>(
    "v1",
    "ResourceQuota",
    ["spec", "status"],
  ) {}
  export type ResourceQuotaArgs = k8s.core.v1.ResourceQuotaArgs;
  export class Secret extends typed<k8s.core.v1.SecretArgs, k8s.core.v1.Secret>("v1", "Secret", [
    "data",
    "immutable",
    "stringData",
    "type",
  ]) {}
  export type SecretArgs = k8s.core.v1.SecretArgs;
  export class Service extends typed<k8s.core.v1.ServiceArgs, k8s.core.v1.Service>("v1", "Service", [
    "spec",
    "status",
  ]) {}
  export type ServiceArgs = k8s.core.v1.ServiceArgs;
  export class ServiceAccount extends typed<k8s.core.v1.ServiceAccountArgs, k8s.core.v1.ServiceAccount>(
    "v1",
    "ServiceAccount",
    ["automountServiceAccountToken", "imagePullSecrets", "secrets"],
  ) {}
  export type ServiceAccountArgs = k8s.core.v1.ServiceAccountArgs;
}

export namespace discovery.v1 {
  export class EndpointSlice extends typed<k8s.discovery.v1.EndpointSliceArgs, k8s.discovery.v1.EndpointSlice>(
    "discovery.k8s.io/v1",
    "EndpointSlice",
    ["addressType", "endpoints", "ports"],
  ) {}
  export type EndpointSliceArgs = k8s.discovery.v1.EndpointSliceArgs;
}

export namespace flowcontrol.v1 {
  export class FlowSchema extends typed<k8s.flowcontrol.v1.FlowSchemaArgs, k8s.flowcontrol.v1.FlowSchema>(
    "flowcontrol.apiserver.k8s.io/v1",
    "FlowSchema",
    ["spec", "status"],
  ) {}
  export type FlowSchemaArgs = k8s.flowcontrol.v1.FlowSchemaArgs;
  export class PriorityLevelConfiguration extends typed<
    k8s.flowcontrol.v1.PriorityLevelConfigurationArgs,
    k8s.flowcontrol.v1.PriorityLevelConfiguration
  >("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration", ["spec", "status"]) {}
  export type PriorityLevelConfigurationArgs = k8s.flowcontrol.v1.PriorityLevelConfigurationArgs;
}

export namespace networking.v1 {
  export class Ingress extends typed<k8s.networking.v1.IngressArgs, k8s.networking.v1.Ingress>(
    "networking.k8s.io/v1",
    "Ingress",
    ["spec", "status"],
  ) {}
  export type IngressArgs = k8s.networking.v1.IngressArgs;
  export class IngressClass extends typed<k8s.networking.v1.IngressClassArgs, k8s.networking.v1.IngressClass>(
    "networking.k8s.io/v1",
    "IngressClass",
    ["spec"],
  ) {}
  export type IngressClassArgs = k8s.networking.v1.IngressClassArgs;
  export class NetworkPolicy extends typed<k8s.networking.v1.NetworkPolicyArgs, k8s.networking.v1.NetworkPolicy>(
    "networking.k8s.io/v1",
    "NetworkPolicy",
    ["spec", "status"],
  ) {}
  export type NetworkPolicyArgs = k8s.networking.v1.NetworkPolicyArgs;
  export class ServiceCIDR extends typed<k8s.networking.v1.ServiceCIDRArgs, k8s.networking.v1.ServiceCIDR>(
    "networking.k8s.io/v1",
    "ServiceCIDR",
    ["spec", "status"],
  ) {}
  export type ServiceCIDRArgs = k8s.networking.v1.ServiceCIDRArgs;
}

export namespace node.v1 {
  export class RuntimeClass extends typed<k8s.node.v1.RuntimeClassArgs, k8s.node.v1.RuntimeClass>(
    "node.k8s.io/v1",
    "RuntimeClass",
    ["handler", "overhead", "scheduling"],
  ) {}
  export type RuntimeClassArgs = k8s.node.v1.RuntimeClassArgs;
}

export namespace policy.v1 {
  export class PodDisruptionBudget extends typed<
    k8s.policy.v1.PodDisruptionBudgetArgs,
    k8s.policy.v1.PodDisruptionBudget
  >("policy/v1", "PodDisruptionBudget", ["spec", "status"]) {}
  export type PodDisruptionBudgetArgs = k8s.policy.v1.PodDisruptionBudgetArgs;
}

export namespace rbac.v1 {
  export class ClusterRole extends typed<k8s.rbac.v1.ClusterRoleArgs, k8s.rbac.v1.ClusterRole>(
    "rbac.authorization.k8s.io/v1",
    "ClusterRole",
    ["aggregationRule", "rules"],
  ) {}
  export type ClusterRoleArgs = k8s.rbac.v1.ClusterRoleArgs;
  export class ClusterRoleBinding extends typed<k8s.rbac.v1.ClusterRoleBindingArgs, k8s.rbac.v1.ClusterRoleBinding>(
    "rbac.authorization.k8s.io/v1",
    "ClusterRoleBinding",
    ["roleRef", "subjects"],
  ) {}
  export type ClusterRoleBindingArgs = k8s.rbac.v1.ClusterRoleBindingArgs;
  export class Role extends typed<k8s.rbac.v1.RoleArgs, k8s.rbac.v1.Role>("rbac.authorization.k8s.io/v1", "Role", [
    "rules",
  ]) {}
  export type RoleArgs = k8s.rbac.v1.RoleArgs;
  export class RoleBinding extends typed<k8s.rbac.v1.RoleBindingArgs, k8s.rbac.v1.RoleBinding>(
    "rbac.authorization.k8s.io/v1",
    "RoleBinding",
    ["roleRef", "subjects"],
  ) {}
  export type RoleBindingArgs = k8s.rbac.v1.RoleBindingArgs;
}

export namespace resource.v1 {
  export class DeviceClass extends typed<k8s.resource.v1.DeviceClassArgs, k8s.resource.v1.DeviceClass>(
    "resource.k8s.io/v1",
    "DeviceClass",
    ["spec"],
  ) {}
  export type DeviceClassArgs = k8s.resource.v1.DeviceClassArgs;
  export class DeviceTaintRule extends typed<k8s.resource.v1.DeviceTaintRuleArgs, k8s.resource.v1.DeviceTaintRule>(
    "resource.k8s.io/v1",
    "DeviceTaintRule",
    ["spec", "status"],
  ) {}
  export type DeviceTaintRuleArgs = k8s.resource.v1.DeviceTaintRuleArgs;
  export class ResourceClaim extends typed<k8s.resource.v1.ResourceClaimArgs, k8s.resource.v1.ResourceClaim>(
    "resource.k8s.io/v1",
    "ResourceClaim",
    ["spec", "status"],
  ) {}
  export type ResourceClaimArgs = k8s.resource.v1.ResourceClaimArgs;
  export class ResourceClaimTemplate extends typed<
    k8s.resource.v1.ResourceClaimTemplateArgs,
    k8s.resource.v1.ResourceClaimTemplate
  >("resource.k8s.io/v1", "ResourceClaimTemplate", ["spec"]) {}
  export type ResourceClaimTemplateArgs = k8s.resource.v1.ResourceClaimTemplateArgs;
}

export namespace scheduling.v1 {
  export class PriorityClass extends typed<k8s.scheduling.v1.PriorityClassArgs, k8s.scheduling.v1.PriorityClass>(
    "scheduling.k8s.io/v1",
    "PriorityClass",
    ["description", "globalDefault", "preemptionPolicy", "value"],
  ) {}
  export type PriorityClassArgs = k8s.scheduling.v1.PriorityClassArgs;
}

export namespace storage.v1 {
  export class CSIDriver extends typed<k8s.storage.v1.CSIDriverArgs, k8s.storage.v1.CSIDriver>(
    "storage.k8s.io/v1",
    "CSIDriver",
    ["spec"],
  ) {}
  export type CSIDriverArgs = k8s.storage.v1.CSIDriverArgs;
  export class StorageClass extends typed<k8s.storage.v1.StorageClassArgs, k8s.storage.v1.StorageClass>(
    "storage.k8s.io/v1",
    "StorageClass",
    [
      "allowVolumeExpansion",
      "allowedTopologies",
      "mountOptions",
      "parameters",
      "provisioner",
      "reclaimPolicy",
      "volumeBindingMode",
    ],
  ) {}
  export type StorageClassArgs = k8s.storage.v1.StorageClassArgs;
  export class VolumeAttributesClass extends typed<
    k8s.storage.v1.VolumeAttributesClassArgs,
    k8s.storage.v1.VolumeAttributesClass
  >("storage.k8s.io/v1", "VolumeAttributesClass", ["driverName", "parameters"]) {}
  export type VolumeAttributesClassArgs = k8s.storage.v1.VolumeAttributesClassArgs;
}
