// pulumi-kubernetes' classes for the stable built-in kinds. Only its types are used: loading it takes most of a second.
/* eslint-disable @typescript-eslint/no-namespace -- `k8s.apps.v1.Deployment` has to be both a value and a type. */
import type * as k8s from "@pulumi/kubernetes";
import { CustomResourcePatch as TypedCustomResourcePatch, patchOf } from "./patch";
import { CustomResource as TypedCustomResource, typed } from "./typed";

export { Patch } from "../patch";
export { Provider } from "../provider";
export type { ProviderArgs } from "../provider";
export type { types } from "@pulumi/kubernetes";
export type { TypedOptions } from "./typed";

export namespace apiextensions {
  export class CustomResource extends TypedCustomResource {}
  export class CustomResourcePatch extends TypedCustomResourcePatch {}
}

export namespace admissionregistration.v1 {
  export class MutatingAdmissionPolicy extends typed<
    k8s.admissionregistration.v1.MutatingAdmissionPolicyArgs,
    k8s.admissionregistration.v1.MutatingAdmissionPolicy
  >("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", ["spec"]) {}
  export type MutatingAdmissionPolicyArgs = k8s.admissionregistration.v1.MutatingAdmissionPolicyArgs;
  export class MutatingAdmissionPolicyPatch extends patchOf<
    k8s.admissionregistration.v1.MutatingAdmissionPolicyPatchArgs,
    k8s.admissionregistration.v1.MutatingAdmissionPolicy
  >(MutatingAdmissionPolicy) {}
  export type MutatingAdmissionPolicyPatchArgs = k8s.admissionregistration.v1.MutatingAdmissionPolicyPatchArgs;
  export class MutatingAdmissionPolicyBinding extends typed<
    k8s.admissionregistration.v1.MutatingAdmissionPolicyBindingArgs,
    k8s.admissionregistration.v1.MutatingAdmissionPolicyBinding
  >("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicyBinding", ["spec"]) {}
  export type MutatingAdmissionPolicyBindingArgs = k8s.admissionregistration.v1.MutatingAdmissionPolicyBindingArgs;
  export class MutatingAdmissionPolicyBindingPatch extends patchOf<
    k8s.admissionregistration.v1.MutatingAdmissionPolicyBindingPatchArgs,
    k8s.admissionregistration.v1.MutatingAdmissionPolicyBinding
  >(MutatingAdmissionPolicyBinding) {}
  export type MutatingAdmissionPolicyBindingPatchArgs =
    k8s.admissionregistration.v1.MutatingAdmissionPolicyBindingPatchArgs;
  export class MutatingWebhookConfiguration extends typed<
    k8s.admissionregistration.v1.MutatingWebhookConfigurationArgs,
    k8s.admissionregistration.v1.MutatingWebhookConfiguration
  >("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", ["webhooks"]) {}
  export type MutatingWebhookConfigurationArgs = k8s.admissionregistration.v1.MutatingWebhookConfigurationArgs;
  export class MutatingWebhookConfigurationPatch extends patchOf<
    k8s.admissionregistration.v1.MutatingWebhookConfigurationPatchArgs,
    k8s.admissionregistration.v1.MutatingWebhookConfiguration
  >(MutatingWebhookConfiguration) {}
  export type MutatingWebhookConfigurationPatchArgs =
    k8s.admissionregistration.v1.MutatingWebhookConfigurationPatchArgs;
  export class ValidatingAdmissionPolicy extends typed<
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyArgs,
    k8s.admissionregistration.v1.ValidatingAdmissionPolicy
  >("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", ["spec", "status"]) {}
  export type ValidatingAdmissionPolicyArgs = k8s.admissionregistration.v1.ValidatingAdmissionPolicyArgs;
  export class ValidatingAdmissionPolicyPatch extends patchOf<
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyPatchArgs,
    k8s.admissionregistration.v1.ValidatingAdmissionPolicy
  >(ValidatingAdmissionPolicy) {}
  export type ValidatingAdmissionPolicyPatchArgs = k8s.admissionregistration.v1.ValidatingAdmissionPolicyPatchArgs;
  export class ValidatingAdmissionPolicyBinding extends typed<
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyBindingArgs,
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyBinding
  >("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", ["spec"]) {}
  export type ValidatingAdmissionPolicyBindingArgs = k8s.admissionregistration.v1.ValidatingAdmissionPolicyBindingArgs;
  export class ValidatingAdmissionPolicyBindingPatch extends patchOf<
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyBindingPatchArgs,
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyBinding
  >(ValidatingAdmissionPolicyBinding) {}
  export type ValidatingAdmissionPolicyBindingPatchArgs =
    k8s.admissionregistration.v1.ValidatingAdmissionPolicyBindingPatchArgs;
  export class ValidatingWebhookConfiguration extends typed<
    k8s.admissionregistration.v1.ValidatingWebhookConfigurationArgs,
    k8s.admissionregistration.v1.ValidatingWebhookConfiguration
  >("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", ["webhooks"]) {}
  export type ValidatingWebhookConfigurationArgs = k8s.admissionregistration.v1.ValidatingWebhookConfigurationArgs;
  export class ValidatingWebhookConfigurationPatch extends patchOf<
    k8s.admissionregistration.v1.ValidatingWebhookConfigurationPatchArgs,
    k8s.admissionregistration.v1.ValidatingWebhookConfiguration
  >(ValidatingWebhookConfiguration) {}
  export type ValidatingWebhookConfigurationPatchArgs =
    k8s.admissionregistration.v1.ValidatingWebhookConfigurationPatchArgs;
}

export namespace apiextensions.v1 {
  export class CustomResourceDefinition extends typed<
    k8s.apiextensions.v1.CustomResourceDefinitionArgs,
    k8s.apiextensions.v1.CustomResourceDefinition
  >("apiextensions.k8s.io/v1", "CustomResourceDefinition", ["spec", "status"]) {}
  export type CustomResourceDefinitionArgs = k8s.apiextensions.v1.CustomResourceDefinitionArgs;
  export class CustomResourceDefinitionPatch extends patchOf<
    k8s.apiextensions.v1.CustomResourceDefinitionPatchArgs,
    k8s.apiextensions.v1.CustomResourceDefinition
  >(CustomResourceDefinition) {}
  export type CustomResourceDefinitionPatchArgs = k8s.apiextensions.v1.CustomResourceDefinitionPatchArgs;
}

export namespace apiregistration.v1 {
  export class APIService extends typed<k8s.apiregistration.v1.APIServiceArgs, k8s.apiregistration.v1.APIService>(
    "apiregistration.k8s.io/v1",
    "APIService",
    ["spec", "status"],
  ) {}
  export type APIServiceArgs = k8s.apiregistration.v1.APIServiceArgs;
  export class APIServicePatch extends patchOf<
    k8s.apiregistration.v1.APIServicePatchArgs,
    k8s.apiregistration.v1.APIService
  >(APIService) {}
  export type APIServicePatchArgs = k8s.apiregistration.v1.APIServicePatchArgs;
}

export namespace apps.v1 {
  export class DaemonSet extends typed<k8s.apps.v1.DaemonSetArgs, k8s.apps.v1.DaemonSet>("apps/v1", "DaemonSet", [
    "spec",
    "status",
  ]) {}
  export type DaemonSetArgs = k8s.apps.v1.DaemonSetArgs;
  export class DaemonSetPatch extends patchOf<k8s.apps.v1.DaemonSetPatchArgs, k8s.apps.v1.DaemonSet>(DaemonSet) {}
  export type DaemonSetPatchArgs = k8s.apps.v1.DaemonSetPatchArgs;
  export class Deployment extends typed<k8s.apps.v1.DeploymentArgs, k8s.apps.v1.Deployment>("apps/v1", "Deployment", [
    "spec",
    "status",
  ]) {}
  export type DeploymentArgs = k8s.apps.v1.DeploymentArgs;
  export class DeploymentPatch extends patchOf<k8s.apps.v1.DeploymentPatchArgs, k8s.apps.v1.Deployment>(Deployment) {}
  export type DeploymentPatchArgs = k8s.apps.v1.DeploymentPatchArgs;
  export class ReplicaSet extends typed<k8s.apps.v1.ReplicaSetArgs, k8s.apps.v1.ReplicaSet>("apps/v1", "ReplicaSet", [
    "spec",
    "status",
  ]) {}
  export type ReplicaSetArgs = k8s.apps.v1.ReplicaSetArgs;
  export class ReplicaSetPatch extends patchOf<k8s.apps.v1.ReplicaSetPatchArgs, k8s.apps.v1.ReplicaSet>(ReplicaSet) {}
  export type ReplicaSetPatchArgs = k8s.apps.v1.ReplicaSetPatchArgs;
  export class StatefulSet extends typed<k8s.apps.v1.StatefulSetArgs, k8s.apps.v1.StatefulSet>(
    "apps/v1",
    "StatefulSet",
    ["spec", "status"],
  ) {}
  export type StatefulSetArgs = k8s.apps.v1.StatefulSetArgs;
  export class StatefulSetPatch extends patchOf<k8s.apps.v1.StatefulSetPatchArgs, k8s.apps.v1.StatefulSet>(
    StatefulSet,
  ) {}
  export type StatefulSetPatchArgs = k8s.apps.v1.StatefulSetPatchArgs;
}

export namespace autoscaling.v1 {
  export class HorizontalPodAutoscaler extends typed<
    k8s.autoscaling.v1.HorizontalPodAutoscalerArgs,
    k8s.autoscaling.v1.HorizontalPodAutoscaler
  >("autoscaling/v1", "HorizontalPodAutoscaler", ["spec", "status"]) {}
  export type HorizontalPodAutoscalerArgs = k8s.autoscaling.v1.HorizontalPodAutoscalerArgs;
  export class HorizontalPodAutoscalerPatch extends patchOf<
    k8s.autoscaling.v1.HorizontalPodAutoscalerPatchArgs,
    k8s.autoscaling.v1.HorizontalPodAutoscaler
  >(HorizontalPodAutoscaler) {}
  export type HorizontalPodAutoscalerPatchArgs = k8s.autoscaling.v1.HorizontalPodAutoscalerPatchArgs;
}

export namespace autoscaling.v2 {
  export class HorizontalPodAutoscaler extends typed<
    k8s.autoscaling.v2.HorizontalPodAutoscalerArgs,
    k8s.autoscaling.v2.HorizontalPodAutoscaler
  >("autoscaling/v2", "HorizontalPodAutoscaler", ["spec", "status"]) {}
  export type HorizontalPodAutoscalerArgs = k8s.autoscaling.v2.HorizontalPodAutoscalerArgs;
  export class HorizontalPodAutoscalerPatch extends patchOf<
    k8s.autoscaling.v2.HorizontalPodAutoscalerPatchArgs,
    k8s.autoscaling.v2.HorizontalPodAutoscaler
  >(HorizontalPodAutoscaler) {}
  export type HorizontalPodAutoscalerPatchArgs = k8s.autoscaling.v2.HorizontalPodAutoscalerPatchArgs;
}

export namespace batch.v1 {
  export class CronJob extends typed<k8s.batch.v1.CronJobArgs, k8s.batch.v1.CronJob>("batch/v1", "CronJob", [
    "spec",
    "status",
  ]) {}
  export type CronJobArgs = k8s.batch.v1.CronJobArgs;
  export class CronJobPatch extends patchOf<k8s.batch.v1.CronJobPatchArgs, k8s.batch.v1.CronJob>(CronJob) {}
  export type CronJobPatchArgs = k8s.batch.v1.CronJobPatchArgs;
  export class Job extends typed<k8s.batch.v1.JobArgs, k8s.batch.v1.Job>("batch/v1", "Job", ["spec", "status"]) {}
  export type JobArgs = k8s.batch.v1.JobArgs;
  export class JobPatch extends patchOf<k8s.batch.v1.JobPatchArgs, k8s.batch.v1.Job>(Job) {}
  export type JobPatchArgs = k8s.batch.v1.JobPatchArgs;
}

export namespace certificates.v1 {
  export class CertificateSigningRequest extends typed<
    k8s.certificates.v1.CertificateSigningRequestArgs,
    k8s.certificates.v1.CertificateSigningRequest
  >("certificates.k8s.io/v1", "CertificateSigningRequest", ["spec", "status"]) {}
  export type CertificateSigningRequestArgs = k8s.certificates.v1.CertificateSigningRequestArgs;
  export class CertificateSigningRequestPatch extends patchOf<
    k8s.certificates.v1.CertificateSigningRequestPatchArgs,
    k8s.certificates.v1.CertificateSigningRequest
  >(CertificateSigningRequest) {}
  export type CertificateSigningRequestPatchArgs = k8s.certificates.v1.CertificateSigningRequestPatchArgs;
  export class ClusterTrustBundle extends typed<
    k8s.certificates.v1.ClusterTrustBundleArgs,
    k8s.certificates.v1.ClusterTrustBundle
  >("certificates.k8s.io/v1", "ClusterTrustBundle", ["spec"]) {}
  export type ClusterTrustBundleArgs = k8s.certificates.v1.ClusterTrustBundleArgs;
  export class ClusterTrustBundlePatch extends patchOf<
    k8s.certificates.v1.ClusterTrustBundlePatchArgs,
    k8s.certificates.v1.ClusterTrustBundle
  >(ClusterTrustBundle) {}
  export type ClusterTrustBundlePatchArgs = k8s.certificates.v1.ClusterTrustBundlePatchArgs;
  export class PodCertificateRequest extends typed<
    k8s.certificates.v1.PodCertificateRequestArgs,
    k8s.certificates.v1.PodCertificateRequest
  >("certificates.k8s.io/v1", "PodCertificateRequest", ["spec", "status"]) {}
  export type PodCertificateRequestArgs = k8s.certificates.v1.PodCertificateRequestArgs;
  export class PodCertificateRequestPatch extends patchOf<
    k8s.certificates.v1.PodCertificateRequestPatchArgs,
    k8s.certificates.v1.PodCertificateRequest
  >(PodCertificateRequest) {}
  export type PodCertificateRequestPatchArgs = k8s.certificates.v1.PodCertificateRequestPatchArgs;
}

export namespace coordination.v1 {
  export class Lease extends typed<k8s.coordination.v1.LeaseArgs, k8s.coordination.v1.Lease>(
    "coordination.k8s.io/v1",
    "Lease",
    ["spec"],
  ) {}
  export type LeaseArgs = k8s.coordination.v1.LeaseArgs;
  export class LeasePatch extends patchOf<k8s.coordination.v1.LeasePatchArgs, k8s.coordination.v1.Lease>(Lease) {}
  export type LeasePatchArgs = k8s.coordination.v1.LeasePatchArgs;
}

export namespace core.v1 {
  export class ConfigMap extends typed<k8s.core.v1.ConfigMapArgs, k8s.core.v1.ConfigMap>("v1", "ConfigMap", [
    "binaryData",
    "data",
    "immutable",
  ]) {}
  export type ConfigMapArgs = k8s.core.v1.ConfigMapArgs;
  export class ConfigMapPatch extends patchOf<k8s.core.v1.ConfigMapPatchArgs, k8s.core.v1.ConfigMap>(ConfigMap) {}
  export type ConfigMapPatchArgs = k8s.core.v1.ConfigMapPatchArgs;
  export class Endpoints extends typed<k8s.core.v1.EndpointsArgs, k8s.core.v1.Endpoints>("v1", "Endpoints", [
    "subsets",
  ]) {}
  export type EndpointsArgs = k8s.core.v1.EndpointsArgs;
  export class EndpointsPatch extends patchOf<k8s.core.v1.EndpointsPatchArgs, k8s.core.v1.Endpoints>(Endpoints) {}
  export type EndpointsPatchArgs = k8s.core.v1.EndpointsPatchArgs;
  export class LimitRange extends typed<k8s.core.v1.LimitRangeArgs, k8s.core.v1.LimitRange>("v1", "LimitRange", [
    "spec",
  ]) {}
  export type LimitRangeArgs = k8s.core.v1.LimitRangeArgs;
  export class LimitRangePatch extends patchOf<k8s.core.v1.LimitRangePatchArgs, k8s.core.v1.LimitRange>(LimitRange) {}
  export type LimitRangePatchArgs = k8s.core.v1.LimitRangePatchArgs;
  export class Namespace extends typed<k8s.core.v1.NamespaceArgs, k8s.core.v1.Namespace>("v1", "Namespace", [
    "spec",
    "status",
  ]) {}
  export type NamespaceArgs = k8s.core.v1.NamespaceArgs;
  export class NamespacePatch extends patchOf<k8s.core.v1.NamespacePatchArgs, k8s.core.v1.Namespace>(Namespace) {}
  export type NamespacePatchArgs = k8s.core.v1.NamespacePatchArgs;
  export class Node extends typed<k8s.core.v1.NodeArgs, k8s.core.v1.Node>("v1", "Node", ["spec", "status"]) {}
  export type NodeArgs = k8s.core.v1.NodeArgs;
  export class NodePatch extends patchOf<k8s.core.v1.NodePatchArgs, k8s.core.v1.Node>(Node) {}
  export type NodePatchArgs = k8s.core.v1.NodePatchArgs;
  export class PersistentVolume extends typed<k8s.core.v1.PersistentVolumeArgs, k8s.core.v1.PersistentVolume>(
    "v1",
    "PersistentVolume",
    ["spec", "status"],
  ) {}
  export type PersistentVolumeArgs = k8s.core.v1.PersistentVolumeArgs;
  export class PersistentVolumePatch extends patchOf<
    k8s.core.v1.PersistentVolumePatchArgs,
    k8s.core.v1.PersistentVolume
  >(PersistentVolume) {}
  export type PersistentVolumePatchArgs = k8s.core.v1.PersistentVolumePatchArgs;
  export class PersistentVolumeClaim extends typed<
    k8s.core.v1.PersistentVolumeClaimArgs,
    k8s.core.v1.PersistentVolumeClaim
  >("v1", "PersistentVolumeClaim", ["spec", "status"]) {}
  export type PersistentVolumeClaimArgs = k8s.core.v1.PersistentVolumeClaimArgs;
  export class PersistentVolumeClaimPatch extends patchOf<
    k8s.core.v1.PersistentVolumeClaimPatchArgs,
    k8s.core.v1.PersistentVolumeClaim
  >(PersistentVolumeClaim) {}
  export type PersistentVolumeClaimPatchArgs = k8s.core.v1.PersistentVolumeClaimPatchArgs;
  export class Pod extends typed<k8s.core.v1.PodArgs, k8s.core.v1.Pod>("v1", "Pod", ["spec", "status"]) {}
  export type PodArgs = k8s.core.v1.PodArgs;
  export class PodPatch extends patchOf<k8s.core.v1.PodPatchArgs, k8s.core.v1.Pod>(Pod) {}
  export type PodPatchArgs = k8s.core.v1.PodPatchArgs;
  export class PodTemplate extends typed<k8s.core.v1.PodTemplateArgs, k8s.core.v1.PodTemplate>("v1", "PodTemplate", [
    "template",
  ]) {}
  export type PodTemplateArgs = k8s.core.v1.PodTemplateArgs;
  export class PodTemplatePatch extends patchOf<k8s.core.v1.PodTemplatePatchArgs, k8s.core.v1.PodTemplate>(
    PodTemplate,
  ) {}
  export type PodTemplatePatchArgs = k8s.core.v1.PodTemplatePatchArgs;
  export class ReplicationController extends typed<
    k8s.core.v1.ReplicationControllerArgs,
    k8s.core.v1.ReplicationController
  >("v1", "ReplicationController", ["spec", "status"]) {}
  export type ReplicationControllerArgs = k8s.core.v1.ReplicationControllerArgs;
  export class ReplicationControllerPatch extends patchOf<
    k8s.core.v1.ReplicationControllerPatchArgs,
    k8s.core.v1.ReplicationController
  >(ReplicationController) {}
  export type ReplicationControllerPatchArgs = k8s.core.v1.ReplicationControllerPatchArgs;
  export class ResourceQuota extends typed<k8s.core.v1.ResourceQuotaArgs, k8s.core.v1.ResourceQuota>(
    "v1",
    "ResourceQuota",
    ["spec", "status"],
  ) {}
  export type ResourceQuotaArgs = k8s.core.v1.ResourceQuotaArgs;
  export class ResourceQuotaPatch extends patchOf<k8s.core.v1.ResourceQuotaPatchArgs, k8s.core.v1.ResourceQuota>(
    ResourceQuota,
  ) {}
  export type ResourceQuotaPatchArgs = k8s.core.v1.ResourceQuotaPatchArgs;
  export class Secret extends typed<k8s.core.v1.SecretArgs, k8s.core.v1.Secret>("v1", "Secret", [
    "data",
    "immutable",
    "stringData",
    "type",
  ]) {}
  export type SecretArgs = k8s.core.v1.SecretArgs;
  export class SecretPatch extends patchOf<k8s.core.v1.SecretPatchArgs, k8s.core.v1.Secret>(Secret) {}
  export type SecretPatchArgs = k8s.core.v1.SecretPatchArgs;
  export class Service extends typed<k8s.core.v1.ServiceArgs, k8s.core.v1.Service>("v1", "Service", [
    "spec",
    "status",
  ]) {}
  export type ServiceArgs = k8s.core.v1.ServiceArgs;
  export class ServicePatch extends patchOf<k8s.core.v1.ServicePatchArgs, k8s.core.v1.Service>(Service) {}
  export type ServicePatchArgs = k8s.core.v1.ServicePatchArgs;
  export class ServiceAccount extends typed<k8s.core.v1.ServiceAccountArgs, k8s.core.v1.ServiceAccount>(
    "v1",
    "ServiceAccount",
    ["automountServiceAccountToken", "imagePullSecrets", "secrets"],
  ) {}
  export type ServiceAccountArgs = k8s.core.v1.ServiceAccountArgs;
  export class ServiceAccountPatch extends patchOf<k8s.core.v1.ServiceAccountPatchArgs, k8s.core.v1.ServiceAccount>(
    ServiceAccount,
  ) {}
  export type ServiceAccountPatchArgs = k8s.core.v1.ServiceAccountPatchArgs;
}

export namespace discovery.v1 {
  export class EndpointSlice extends typed<k8s.discovery.v1.EndpointSliceArgs, k8s.discovery.v1.EndpointSlice>(
    "discovery.k8s.io/v1",
    "EndpointSlice",
    ["addressType", "endpoints", "ports"],
  ) {}
  export type EndpointSliceArgs = k8s.discovery.v1.EndpointSliceArgs;
  export class EndpointSlicePatch extends patchOf<
    k8s.discovery.v1.EndpointSlicePatchArgs,
    k8s.discovery.v1.EndpointSlice
  >(EndpointSlice) {}
  export type EndpointSlicePatchArgs = k8s.discovery.v1.EndpointSlicePatchArgs;
}

export namespace flowcontrol.v1 {
  export class FlowSchema extends typed<k8s.flowcontrol.v1.FlowSchemaArgs, k8s.flowcontrol.v1.FlowSchema>(
    "flowcontrol.apiserver.k8s.io/v1",
    "FlowSchema",
    ["spec", "status"],
  ) {}
  export type FlowSchemaArgs = k8s.flowcontrol.v1.FlowSchemaArgs;
  export class FlowSchemaPatch extends patchOf<k8s.flowcontrol.v1.FlowSchemaPatchArgs, k8s.flowcontrol.v1.FlowSchema>(
    FlowSchema,
  ) {}
  export type FlowSchemaPatchArgs = k8s.flowcontrol.v1.FlowSchemaPatchArgs;
  export class PriorityLevelConfiguration extends typed<
    k8s.flowcontrol.v1.PriorityLevelConfigurationArgs,
    k8s.flowcontrol.v1.PriorityLevelConfiguration
  >("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration", ["spec", "status"]) {}
  export type PriorityLevelConfigurationArgs = k8s.flowcontrol.v1.PriorityLevelConfigurationArgs;
  export class PriorityLevelConfigurationPatch extends patchOf<
    k8s.flowcontrol.v1.PriorityLevelConfigurationPatchArgs,
    k8s.flowcontrol.v1.PriorityLevelConfiguration
  >(PriorityLevelConfiguration) {}
  export type PriorityLevelConfigurationPatchArgs = k8s.flowcontrol.v1.PriorityLevelConfigurationPatchArgs;
}

export namespace networking.v1 {
  export class Ingress extends typed<k8s.networking.v1.IngressArgs, k8s.networking.v1.Ingress>(
    "networking.k8s.io/v1",
    "Ingress",
    ["spec", "status"],
  ) {}
  export type IngressArgs = k8s.networking.v1.IngressArgs;
  export class IngressPatch extends patchOf<k8s.networking.v1.IngressPatchArgs, k8s.networking.v1.Ingress>(Ingress) {}
  export type IngressPatchArgs = k8s.networking.v1.IngressPatchArgs;
  export class IngressClass extends typed<k8s.networking.v1.IngressClassArgs, k8s.networking.v1.IngressClass>(
    "networking.k8s.io/v1",
    "IngressClass",
    ["spec"],
  ) {}
  export type IngressClassArgs = k8s.networking.v1.IngressClassArgs;
  export class IngressClassPatch extends patchOf<
    k8s.networking.v1.IngressClassPatchArgs,
    k8s.networking.v1.IngressClass
  >(IngressClass) {}
  export type IngressClassPatchArgs = k8s.networking.v1.IngressClassPatchArgs;
  export class NetworkPolicy extends typed<k8s.networking.v1.NetworkPolicyArgs, k8s.networking.v1.NetworkPolicy>(
    "networking.k8s.io/v1",
    "NetworkPolicy",
    ["spec", "status"],
  ) {}
  export type NetworkPolicyArgs = k8s.networking.v1.NetworkPolicyArgs;
  export class NetworkPolicyPatch extends patchOf<
    k8s.networking.v1.NetworkPolicyPatchArgs,
    k8s.networking.v1.NetworkPolicy
  >(NetworkPolicy) {}
  export type NetworkPolicyPatchArgs = k8s.networking.v1.NetworkPolicyPatchArgs;
  export class ServiceCIDR extends typed<k8s.networking.v1.ServiceCIDRArgs, k8s.networking.v1.ServiceCIDR>(
    "networking.k8s.io/v1",
    "ServiceCIDR",
    ["spec", "status"],
  ) {}
  export type ServiceCIDRArgs = k8s.networking.v1.ServiceCIDRArgs;
  export class ServiceCIDRPatch extends patchOf<k8s.networking.v1.ServiceCIDRPatchArgs, k8s.networking.v1.ServiceCIDR>(
    ServiceCIDR,
  ) {}
  export type ServiceCIDRPatchArgs = k8s.networking.v1.ServiceCIDRPatchArgs;
}

export namespace node.v1 {
  export class RuntimeClass extends typed<k8s.node.v1.RuntimeClassArgs, k8s.node.v1.RuntimeClass>(
    "node.k8s.io/v1",
    "RuntimeClass",
    ["handler", "overhead", "scheduling"],
  ) {}
  export type RuntimeClassArgs = k8s.node.v1.RuntimeClassArgs;
  export class RuntimeClassPatch extends patchOf<k8s.node.v1.RuntimeClassPatchArgs, k8s.node.v1.RuntimeClass>(
    RuntimeClass,
  ) {}
  export type RuntimeClassPatchArgs = k8s.node.v1.RuntimeClassPatchArgs;
}

export namespace policy.v1 {
  export class PodDisruptionBudget extends typed<
    k8s.policy.v1.PodDisruptionBudgetArgs,
    k8s.policy.v1.PodDisruptionBudget
  >("policy/v1", "PodDisruptionBudget", ["spec", "status"]) {}
  export type PodDisruptionBudgetArgs = k8s.policy.v1.PodDisruptionBudgetArgs;
  export class PodDisruptionBudgetPatch extends patchOf<
    k8s.policy.v1.PodDisruptionBudgetPatchArgs,
    k8s.policy.v1.PodDisruptionBudget
  >(PodDisruptionBudget) {}
  export type PodDisruptionBudgetPatchArgs = k8s.policy.v1.PodDisruptionBudgetPatchArgs;
}

export namespace rbac.v1 {
  export class ClusterRole extends typed<k8s.rbac.v1.ClusterRoleArgs, k8s.rbac.v1.ClusterRole>(
    "rbac.authorization.k8s.io/v1",
    "ClusterRole",
    ["aggregationRule", "rules"],
  ) {}
  export type ClusterRoleArgs = k8s.rbac.v1.ClusterRoleArgs;
  export class ClusterRolePatch extends patchOf<k8s.rbac.v1.ClusterRolePatchArgs, k8s.rbac.v1.ClusterRole>(
    ClusterRole,
  ) {}
  export type ClusterRolePatchArgs = k8s.rbac.v1.ClusterRolePatchArgs;
  export class ClusterRoleBinding extends typed<k8s.rbac.v1.ClusterRoleBindingArgs, k8s.rbac.v1.ClusterRoleBinding>(
    "rbac.authorization.k8s.io/v1",
    "ClusterRoleBinding",
    ["roleRef", "subjects"],
  ) {}
  export type ClusterRoleBindingArgs = k8s.rbac.v1.ClusterRoleBindingArgs;
  export class ClusterRoleBindingPatch extends patchOf<
    k8s.rbac.v1.ClusterRoleBindingPatchArgs,
    k8s.rbac.v1.ClusterRoleBinding
  >(ClusterRoleBinding) {}
  export type ClusterRoleBindingPatchArgs = k8s.rbac.v1.ClusterRoleBindingPatchArgs;
  export class Role extends typed<k8s.rbac.v1.RoleArgs, k8s.rbac.v1.Role>("rbac.authorization.k8s.io/v1", "Role", [
    "rules",
  ]) {}
  export type RoleArgs = k8s.rbac.v1.RoleArgs;
  export class RolePatch extends patchOf<k8s.rbac.v1.RolePatchArgs, k8s.rbac.v1.Role>(Role) {}
  export type RolePatchArgs = k8s.rbac.v1.RolePatchArgs;
  export class RoleBinding extends typed<k8s.rbac.v1.RoleBindingArgs, k8s.rbac.v1.RoleBinding>(
    "rbac.authorization.k8s.io/v1",
    "RoleBinding",
    ["roleRef", "subjects"],
  ) {}
  export type RoleBindingArgs = k8s.rbac.v1.RoleBindingArgs;
  export class RoleBindingPatch extends patchOf<k8s.rbac.v1.RoleBindingPatchArgs, k8s.rbac.v1.RoleBinding>(
    RoleBinding,
  ) {}
  export type RoleBindingPatchArgs = k8s.rbac.v1.RoleBindingPatchArgs;
}

export namespace resource.v1 {
  export class DeviceClass extends typed<k8s.resource.v1.DeviceClassArgs, k8s.resource.v1.DeviceClass>(
    "resource.k8s.io/v1",
    "DeviceClass",
    ["spec"],
  ) {}
  export type DeviceClassArgs = k8s.resource.v1.DeviceClassArgs;
  export class DeviceClassPatch extends patchOf<k8s.resource.v1.DeviceClassPatchArgs, k8s.resource.v1.DeviceClass>(
    DeviceClass,
  ) {}
  export type DeviceClassPatchArgs = k8s.resource.v1.DeviceClassPatchArgs;
  export class DeviceTaintRule extends typed<k8s.resource.v1.DeviceTaintRuleArgs, k8s.resource.v1.DeviceTaintRule>(
    "resource.k8s.io/v1",
    "DeviceTaintRule",
    ["spec", "status"],
  ) {}
  export type DeviceTaintRuleArgs = k8s.resource.v1.DeviceTaintRuleArgs;
  export class DeviceTaintRulePatch extends patchOf<
    k8s.resource.v1.DeviceTaintRulePatchArgs,
    k8s.resource.v1.DeviceTaintRule
  >(DeviceTaintRule) {}
  export type DeviceTaintRulePatchArgs = k8s.resource.v1.DeviceTaintRulePatchArgs;
  export class ResourceClaim extends typed<k8s.resource.v1.ResourceClaimArgs, k8s.resource.v1.ResourceClaim>(
    "resource.k8s.io/v1",
    "ResourceClaim",
    ["spec", "status"],
  ) {}
  export type ResourceClaimArgs = k8s.resource.v1.ResourceClaimArgs;
  export class ResourceClaimPatch extends patchOf<
    k8s.resource.v1.ResourceClaimPatchArgs,
    k8s.resource.v1.ResourceClaim
  >(ResourceClaim) {}
  export type ResourceClaimPatchArgs = k8s.resource.v1.ResourceClaimPatchArgs;
  export class ResourceClaimTemplate extends typed<
    k8s.resource.v1.ResourceClaimTemplateArgs,
    k8s.resource.v1.ResourceClaimTemplate
  >("resource.k8s.io/v1", "ResourceClaimTemplate", ["spec"]) {}
  export type ResourceClaimTemplateArgs = k8s.resource.v1.ResourceClaimTemplateArgs;
  export class ResourceClaimTemplatePatch extends patchOf<
    k8s.resource.v1.ResourceClaimTemplatePatchArgs,
    k8s.resource.v1.ResourceClaimTemplate
  >(ResourceClaimTemplate) {}
  export type ResourceClaimTemplatePatchArgs = k8s.resource.v1.ResourceClaimTemplatePatchArgs;
}

export namespace scheduling.v1 {
  export class PriorityClass extends typed<k8s.scheduling.v1.PriorityClassArgs, k8s.scheduling.v1.PriorityClass>(
    "scheduling.k8s.io/v1",
    "PriorityClass",
    ["description", "globalDefault", "preemptionPolicy", "value"],
  ) {}
  export type PriorityClassArgs = k8s.scheduling.v1.PriorityClassArgs;
  export class PriorityClassPatch extends patchOf<
    k8s.scheduling.v1.PriorityClassPatchArgs,
    k8s.scheduling.v1.PriorityClass
  >(PriorityClass) {}
  export type PriorityClassPatchArgs = k8s.scheduling.v1.PriorityClassPatchArgs;
}

export namespace storage.v1 {
  export class CSIDriver extends typed<k8s.storage.v1.CSIDriverArgs, k8s.storage.v1.CSIDriver>(
    "storage.k8s.io/v1",
    "CSIDriver",
    ["spec"],
  ) {}
  export type CSIDriverArgs = k8s.storage.v1.CSIDriverArgs;
  export class CSIDriverPatch extends patchOf<k8s.storage.v1.CSIDriverPatchArgs, k8s.storage.v1.CSIDriver>(CSIDriver) {}
  export type CSIDriverPatchArgs = k8s.storage.v1.CSIDriverPatchArgs;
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
  export class StorageClassPatch extends patchOf<k8s.storage.v1.StorageClassPatchArgs, k8s.storage.v1.StorageClass>(
    StorageClass,
  ) {}
  export type StorageClassPatchArgs = k8s.storage.v1.StorageClassPatchArgs;
  export class VolumeAttributesClass extends typed<
    k8s.storage.v1.VolumeAttributesClassArgs,
    k8s.storage.v1.VolumeAttributesClass
  >("storage.k8s.io/v1", "VolumeAttributesClass", ["driverName", "parameters"]) {}
  export type VolumeAttributesClassArgs = k8s.storage.v1.VolumeAttributesClassArgs;
  export class VolumeAttributesClassPatch extends patchOf<
    k8s.storage.v1.VolumeAttributesClassPatchArgs,
    k8s.storage.v1.VolumeAttributesClass
  >(VolumeAttributesClass) {}
  export type VolumeAttributesClassPatchArgs = k8s.storage.v1.VolumeAttributesClassPatchArgs;
}
