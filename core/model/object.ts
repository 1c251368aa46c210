import type { Json, JsonObject } from "./json";

export type ManagedFieldsEntry = {
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: JsonObject;
};

export type Metadata = {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  managedFields?: ManagedFieldsEntry[];
};

/** A Kubernetes object: a manifest, or what the server holds. */
export type KubeDocument = { apiVersion: string; kind: string; metadata: Metadata; [key: string]: Json | undefined };

/** Every object that the server returns has one. */
export const uidOf = ({ metadata }: KubeDocument): string => metadata.uid ?? "";

export interface Type {
  readonly apiVersion: string;
  readonly kind: string;
}

export interface Ref extends Type {
  readonly namespace?: string;
  readonly name: string;
}

export function refOf({ apiVersion, kind, metadata }: KubeDocument): Ref {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

/** `Deployment.apps`, or `Service` in the core group. */
export function groupKind({ apiVersion, kind }: Type): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** An object's identity within one cluster. The API version is only a way of spelling it. */
export function keyOf(ref: Ref): string {
  return `${groupKind(ref)}/${ref.namespace ?? ""}/${ref.name}`;
}

/** `Deployment prod/web` */
export function describeRef({ kind, namespace, name }: Ref): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** The arguments that name this object to kubectl. */
export function kubectlTarget(ref: Ref): string {
  return `${groupKind(ref).toLowerCase()} ${ref.name}${ref.namespace ? ` -n ${ref.namespace}` : ""}`;
}
