import * as pulumi from "@pulumi/pulumi";
import { UNKNOWN } from "../core/model";
import type { ManifestsArgs, ObjectIdentity } from "./args";
import { ObjectSet } from "./object-set";
import { manySources } from "./sources/gather";

/** A set of Kubernetes objects from any mix of sources, as one Pulumi resource. What is dropped from it is pruned. */
export class Manifests extends ObjectSet {
  /** The final names, in the order of the sources. Known in a preview. */
  readonly names: pulumi.Output<string[]>;
  /** Each object's identity, with its uid. */
  readonly objects: pulumi.Output<ObjectIdentity[]>;

  constructor(name: string, args: ManifestsArgs, opts?: pulumi.CustomResourceOptions) {
    super(
      name,
      {
        type: "Manifests",
        ignorePrefix: "objects[*]",
        ...manySources(name, args, (message) => void pulumi.log.warn(message)),
      },
      opts,
    );
    this.names = this.derive(({ program, sources }) =>
      program.unknown ? pulumi.unknown : sources.map(({ manifest }) => manifest.metadata.name),
    );
    this.objects = this.derive(
      ({ state }) =>
        state?.records.filter(({ dropped }) => !dropped).map(({ ref, uid }) => ({ ...ref, uid })) ?? pulumi.unknown,
    );
  }

  /** The final name, with any content hash, of the object declared as `name`. Known in a preview. */
  nameOf(kind: string, name: string, namespace?: string): pulumi.Output<string> {
    return this.derive(({ program, sources, destination }) => {
      const found = sources.filter(({ manifest, plainName = manifest.metadata.name }) => {
        const there = namespace === undefined || namespace === (manifest.metadata.namespace || destination.namespace());
        return manifest.kind === kind && plainName === name && there;
      });
      const names = [...new Set(found.map(({ manifest }) => manifest.metadata.name))];
      if (names.includes(UNKNOWN) || (names.length === 0 && program.unknown)) return pulumi.unknown;
      if (names.length === 1) return names[0];
      throw new pulumi.RunError(
        `nameOf: this Manifests has ${names.length} ${kind} objects named ${name}. Check the name, or give the namespace.`,
      );
    });
  }
}
