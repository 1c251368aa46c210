import type * as pulumi from "@pulumi/pulumi";
import type { Fields, LiveObject, ObjectMetadata, OpenOutput } from "./args";
import { Single } from "./single";

/** The outputs of a resource that is given one manifest of any kind. */
export abstract class ManifestResource extends Single {
  /** Its final name, with any content hash. Known in a preview. */
  readonly name: pulumi.Output<string> = this.identity("name");
  /** Undefined for a cluster-scoped object. Known in a preview. */
  readonly namespace: pulumi.Output<string> = this.identity("namespace");
  /** The id that the server gave it. */
  readonly uid: pulumi.Output<string> = this.identity("uid");
  /** The whole object as of the last up or refresh, with what the server set. Secret if any of it is. */
  readonly object: OpenOutput<LiveObject> = this.liveField();
  /** With the labels and annotations that others have added. */
  readonly metadata: pulumi.Output<ObjectMetadata> = this.liveField("metadata");
  /** For example `service.spec.clusterIP`. */
  readonly spec: OpenOutput<Fields> = this.liveField("spec");
  /** As of the last up or refresh. An up waits for the object to be ready first. */
  readonly status: OpenOutput<Fields> = this.liveField("status");
}
