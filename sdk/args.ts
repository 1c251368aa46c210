import type * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../core";

/** Settings for one resource. Lists add to the stack's; other values override it. */
export type SettingsArgs = {
  readonly [Name in keyof Settings]?: pulumi.Input<Settings[Name]> | ListInput<Settings[Name]>;
};
type ListInput<T> = T extends ReadonlyArray<infer Item> ? ReadonlyArray<pulumi.Input<Item>> : never;

/**
 * A Kubernetes object of any kind, with `apiVersion`, `kind` and `metadata.name`. Any value in it, at any depth, may
 * be an Output or a Promise.
 */
export type Manifest = object;

export interface KubeObjectArgs extends SettingsArgs {
  readonly manifest: pulumi.Input<Manifest>;
}

export interface HelmArgs {
  /** A folder, an archive, a URL, an `oci://` reference, or a name in `repo`. */
  readonly chart: pulumi.Input<string>;
  /** The URL of a chart repository. */
  readonly repo?: pulumi.Input<string>;
  /** @default the newest */
  readonly version?: pulumi.Input<string>;
  /** @default the name of the Pulumi resource */
  readonly releaseName?: pulumi.Input<string>;
  /** @default the `namespace` setting */
  readonly namespace?: pulumi.Input<string>;
  /** Outputs and secrets may stand at any depth. These override `valueFiles`. */
  readonly values?: pulumi.Input<object>;
  readonly valueFiles?: pulumi.Input<ReadonlyArray<pulumi.Input<string>>>;
}

type OneOrMore<T> = pulumi.Input<T | ReadonlyArray<pulumi.Input<T>>>;

/** Any mix of sources makes one set. Relative paths start at the program's folder. */
export interface ManifestsArgs extends SettingsArgs {
  readonly objects?: pulumi.Input<ReadonlyArray<pulumi.Input<Manifest>>>;
  /** YAML or JSON text, read as kubectl reads it. */
  readonly yaml?: OneOrMore<string>;
  /** Files, folders and minimatch globs. An entry that starts with `!` leaves files out. */
  readonly files?: OneOrMore<string>;
  /** A cdk8s App or Chart. Use `token` to put Outputs into it. */
  readonly cdk8s?: { readonly node: object };
  /** The folder or URL of a kustomization, built by your `kustomize` or `kubectl`. */
  readonly kustomize?: OneOrMore<string>;
  /** A chart, rendered by your `helm` for the target cluster's version. */
  readonly helm?: OneOrMore<HelmArgs>;
}

export interface ObjectMetadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid: string;
  readonly labels: Record<string, string>;
  readonly annotations: Record<string, string>;
}

/** Fields whose types depend on the kind. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Fields = Record<string, any>;

/** An Output whose fields can be picked at any depth, as in `web.spec.template.metadata.labels`. */
export type OpenOutput<T> = pulumi.Output<T> & Fields;

/** An object as the cluster holds it. */
export interface LiveObject extends Fields {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMetadata;
}

export interface ObjectIdentity {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid: string;
}
