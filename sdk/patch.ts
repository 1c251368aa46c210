import type * as pulumi from "@pulumi/pulumi";
import type { Fields, KubeObjectArgs, LiveObject, Manifest, ObjectMetadata, OpenOutput, SettingsArgs } from "./args";
import { Single } from "./single";
import { oneManifest } from "./sources/gather";
import type { Declaration } from "./transformations";

export interface PatchArgs extends SettingsArgs {
  /** The object's `apiVersion`, `kind` and `metadata.name`, and the fields to set. `null` removes a field. */
  readonly manifest: pulumi.Input<Manifest>;
}

const define = (args: PatchArgs) => ({ ...oneManifest(args), patch: true as const });

/**
 * Changes some fields of an object that is someone else's. It never creates, labels or deletes the object. Removing it
 * puts back what was there before, unless someone has written that field since.
 */
export class Patch extends Single {
  readonly name: pulumi.Output<string>;
  /** Undefined for a cluster-scoped object. */
  readonly namespace: pulumi.Output<string>;
  readonly uid: pulumi.Output<string>;
  /** The whole object as of the last up or refresh. Secret if any of the patch is, or the object is a Secret. */
  readonly object: OpenOutput<LiveObject>;
  readonly metadata: pulumi.Output<ObjectMetadata>;
  readonly spec: OpenOutput<Fields>;
  readonly status: OpenOutput<Fields>;

  constructor(name: string, args: PatchArgs, opts?: pulumi.CustomResourceOptions) {
    const redefine = ({ props }: Declaration) => define(props as KubeObjectArgs);
    super(name, { type: "Patch", ignorePrefix: "manifest", ...define(args), redefine }, opts);
    this.name = this.identity("name");
    this.namespace = this.identity("namespace");
    this.uid = this.identity("uid");
    this.object = this.liveField();
    this.metadata = this.liveField("metadata");
    this.spec = this.liveField("spec");
    this.status = this.liveField("status");
  }
}
