import type * as pulumi from "@pulumi/pulumi";
import type { KubeObjectArgs, Manifest, SettingsArgs } from "./args";
import { ManifestResource } from "./manifest-resource";
import { oneManifest } from "./sources/gather";
import type { TransformationArgs } from "./transformations";

export interface PatchArgs extends SettingsArgs {
  /** The object's `apiVersion`, `kind` and `metadata.name`, and the fields to set. `null` removes a field. */
  readonly manifest: pulumi.Input<Manifest>;
}

const define = (args: PatchArgs) => ({ ...oneManifest(args), patch: true as const });

/**
 * Changes some fields of an object that is someone else's. It never creates, labels or deletes the object. Removing it
 * puts back what was there before, unless someone has written that field since.
 */
export class Patch extends ManifestResource {
  constructor(name: string, args: PatchArgs, opts?: pulumi.CustomResourceOptions) {
    const redefine = ({ props }: TransformationArgs) => define(props as KubeObjectArgs);
    super(name, { type: "Patch", ignorePrefix: "manifest", ...define(args), redefine }, opts);
  }
}
