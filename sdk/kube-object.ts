import type * as pulumi from "@pulumi/pulumi";
import type { KubeObjectArgs } from "./args";
import { ManifestResource } from "./manifest-resource";
import { oneManifest } from "./sources/gather";
import type { TransformationArgs } from "./transformations";

/** One Kubernetes object of any kind. For many, `Manifests` is faster. */
export class KubeObject extends ManifestResource {
  constructor(name: string, args: KubeObjectArgs, opts?: pulumi.CustomResourceOptions) {
    const redefine = ({ props }: TransformationArgs) => oneManifest(props as KubeObjectArgs);
    super(name, { type: "KubeObject", ignorePrefix: "manifest", ...oneManifest(args), redefine }, opts);
  }
}
