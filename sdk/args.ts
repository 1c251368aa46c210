import type * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../core/model";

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
  /** The object, with `apiVersion`, `kind` and `metadata.name`. Outputs and secrets may stand at any depth. */
  readonly manifest: pulumi.Input<Manifest>;
}

export interface HelmArgs {
  /** A folder, an archive, a URL, an `oci://` reference, or a name in `repo`. */
  readonly chart: pulumi.Input<string>;
  /** The URL of a chart repository, an `oci://` registry, or a name from `helm repo add`. */
  readonly repo?: pulumi.Input<string>;
  /** @default the newest */
  readonly version?: pulumi.Input<string>;
  /** With `password`, for the chart's repository or registry. Without them, Helm's own logins are used. */
  readonly username?: pulumi.Input<string>;
  /** The password or token that goes with `username`. */
  readonly password?: pulumi.Input<string>;
  /** The path of the certificate of the authority that signed that server's. */
  readonly caFile?: pulumi.Input<string>;
  /** @default the name of the Pulumi resource */
  readonly releaseName?: pulumi.Input<string>;
  /** @default the `namespace` setting */
  readonly namespace?: pulumi.Input<string>;
  /**
   * Creates the release's namespace if it does not exist. That Namespace is never deleted.
   * @default false
   */
  readonly createNamespace?: pulumi.Input<boolean>;
  /** Outputs and secrets may stand at any depth. These override `valueFiles`. */
  readonly values?: pulumi.Input<object>;
  /** Paths of YAML files with values. A later one overrides an earlier one. */
  readonly valueFiles?: pulumi.Input<ReadonlyArray<pulumi.Input<string>>>;
  /**
   * Leaves out the chart's `crds/` folders.
   * @default false
   */
  readonly skipCrds?: pulumi.Input<boolean>;
  /** More APIs for `.Capabilities.APIVersions` than the cluster serves, as `group/version` or `group/version/Kind`. */
  readonly apiVersions?: pulumi.Input<ReadonlyArray<pulumi.Input<string>>>;
  /**
   * `.Capabilities.KubeVersion`
   * @default the cluster's version
   */
  readonly kubeVersion?: pulumi.Input<string>;
  /**
   * Asks for new values in place of those that the chart once made at random or from the clock. A key is `Kind/name`,
   * or `Kind/name/key` for one field. They are made anew each time that its value changes, as in `{ "Secret/db": 2 }`.
   */
  readonly regenerate?: pulumi.Input<Record<string, pulumi.Input<string | number>>>;
}

export interface KustomizeArgs {
  /** The folder or URL of a kustomization. */
  readonly path: pulumi.Input<string>;
  /**
   * Lets its `helmCharts` run your `helm`.
   * @default false
   */
  readonly enableHelm?: pulumi.Input<boolean>;
  /**
   * With "none", it may read files outside its own folder.
   * @default "rootOnly"
   */
  readonly loadRestrictor?: pulumi.Input<"rootOnly" | "none">;
}

/** An object as its source gave it, to be edited. */
export interface EditableObject extends Fields {
  apiVersion: string;
  kind: string;
  metadata: Fields & {
    name: string;
    namespace?: string;
    labels?: Record<string, pulumi.Input<string>>;
    annotations?: Record<string, pulumi.Input<string>>;
  };
}

type OneOrMore<T> = pulumi.Input<T | ReadonlyArray<pulumi.Input<T>>>;

/** Any mix of sources makes one set. Relative paths start at the program's folder. */
export interface ManifestsArgs extends SettingsArgs {
  /** Kubernetes objects of any kind. Outputs and secrets may stand at any depth. */
  readonly objects?: pulumi.Input<ReadonlyArray<pulumi.Input<Manifest>>>;
  /** YAML or JSON text, read as kubectl reads it. */
  readonly yaml?: OneOrMore<string>;
  /** Files, folders and globs. An entry that starts with `!` leaves files out. */
  readonly files?: OneOrMore<string>;
  /** A cdk8s App or Chart. Use `token` to put Outputs into it. */
  readonly cdk8s?: { readonly node: object };
  /** The folder or URL of a kustomization, built by your `kustomize` or `kubectl`. */
  readonly kustomize?: OneOrMore<string | KustomizeArgs>;
  /** A chart, rendered by your `helm` against the target cluster. */
  readonly helm?: OneOrMore<HelmArgs>;
  /**
   * Called with each object of every source, before content hashes are computed. Edit the object, or return another, or
   * return null to leave it out.
   */
  readonly transform?: (object: EditableObject) => Manifest | null | void | Promise<Manifest | null | void>;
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
