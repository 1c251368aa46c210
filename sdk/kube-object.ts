import type * as pulumi from "@pulumi/pulumi";
import type { Fields, KubeObjectArgs, LiveObject, ObjectMetadata, OpenOutput } from "./args";
import { Single } from "./single";
import { oneManifest } from "./sources/gather";
import type { Declaration } from "./transformations";

/** One Kubernetes object of any kind. For many, `Manifests` is faster. */
export class KubeObject extends Single {
  /** Its final name, with any content hash. Known in a preview. */
  readonly name: pulumi.Output<string>;
  /** Undefined for a cluster-scoped object. Known in a preview. */
  readonly namespace: pulumi.Output<string>;
  readonly uid: pulumi.Output<string>;
  /** The object as of the last up or refresh, with what the server set. Secret if any of it is. */
  readonly object: OpenOutput<LiveObject>;
  readonly metadata: pulumi.Output<ObjectMetadata>;
  /** For example `service.spec.clusterIP`. */
  readonly spec: OpenOutput<Fields>;
  readonly status: OpenOutput<Fields>;

  constructor(name: string, args: KubeObjectArgs, opts?: pulumi.CustomResourceOptions) {
    const redefine = ({ props }: Declaration) => oneManifest(props as KubeObjectArgs);
    super(name, { type: "KubeObject", ignorePrefix: "manifest", ...oneManifest(args), redefine }, opts);
    this.name = this.identity("name");
    this.namespace = this.identity("namespace");
    this.uid = this.identity("uid");
    this.object = this.liveField();
    this.metadata = this.liveField("metadata");
    this.spec = this.liveField("spec");
    this.status = this.liveField("status");
  }
}
