// What a stack that used pulumi-kubernetes brings along.
import type { KubeDocument, Ref } from "./object";

export interface PulumiKubernetesObject extends Ref {
  readonly urn: string;
  /** The name of the Pulumi resource. */
  readonly resource: string;
}

export const skipsAwait = ({ metadata }: KubeDocument) => metadata.annotations?.["pulumi.com/skipAwait"] === "true";
