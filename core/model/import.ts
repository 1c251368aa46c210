// What `kubesteady import` found. This is also its JSON, so it holds no value of any object.
import type { Ref } from "./object";

export interface Omission {
  /**
   * - `controller`: a controller or Kubernetes makes it.
   * - `deployer`: another tool marks it as its own.
   * - `stack`: a kubesteady stack has it.
   * - `secret`: it is a Secret, and nobody asked for its data.
   * - `patched`: a Patch has written to it, perhaps a secret, and nobody asked for secrets.
   * - `would-run-again`: it is a Job that has failed, or that deletes itself.
   * - `terminating`: it is being deleted.
   * - `cluster-scoped`: it is in no namespace, and the imported objects need it.
   */
  readonly reason:
    "controller" | "deployer" | "stack" | "secret" | "patched" | "would-run-again" | "terminating" | "cluster-scoped";
  /** The controller, the tool or the stack. For a cluster-scoped object, the first object that needs it. */
  readonly by?: string;
  /** The Helm release that has it. */
  readonly release?: string;
}

export interface LeftOut extends Ref, Omission {}

export interface ImportedObject extends Ref {
  readonly file: string;
  /** The tool that deployed it, which has to let go of it. */
  readonly deployer?: string;
}

/** Settings under which the annotations and labels that were left out of the manifests are not reported. */
export interface IgnoredKeys {
  readonly ignoreAnnotations?: string[];
  readonly ignoreLabels?: string[];
}

export interface NamespaceImport {
  readonly namespace: string;
  /** The args of the `Manifests` that adopts the files. */
  readonly args: IgnoredKeys & { readonly files: string; readonly adopt: true };
  readonly objects: ImportedObject[];
  readonly leftOut: LeftOut[];
  /** The kinds that could not be listed, so that their objects may be missing. */
  readonly unread: { readonly kind: string; readonly because: string }[];
}

export interface ReleaseImport {
  readonly namespace: string;
  readonly revision: number;
  /** Helm's word for a later revision that was not deployed, such as `failed`. */
  readonly laterRevision?: string;
  /** The args of the `Manifests` that adopts the release, but for the chart's repository, which Helm does not record. */
  readonly args: {
    readonly helm: {
      readonly chart: string;
      readonly version: string;
      readonly releaseName: string;
      readonly namespace: string;
      readonly valueFiles?: string[];
    };
    readonly adopt: true;
  };
  /** Where Helm stores the release. */
  readonly storedIn: "Secret" | "ConfigMap";
}
