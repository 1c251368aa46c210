import type * as pulumi from "@pulumi/pulumi";
import type * as k8s from "@pulumi/kubernetes";
import type { JsonObject } from "../../core/model";
import { TypedResource } from "./typed";
import type { Typed, TypedClass, TypedOptions } from "./typed";

export type PatchClass<Args, Original> = new (name: string, args?: Args, opts?: TypedOptions) => Typed<Original>;

/** The `…Patch` class that goes with the class of a kind. */
export function patchOf<Args, Original>(original: TypedClass<never, Original>): PatchClass<Args, Original> {
  const { apiVersion, kind, fields } = original.typedKind;
  return class extends TypedResource {
    constructor(name: string, args?: Args, opts?: TypedOptions) {
      super(name, { ...args, apiVersion, kind }, { fields, patch: true }, opts);
    }
  } as unknown as PatchClass<Args, Original>;
}

/** Changes some fields of a custom resource that is someone else's. */
export class CustomResourcePatch extends TypedResource {
  readonly apiVersion!: pulumi.Output<string>;
  readonly kind!: pulumi.Output<string>;
  readonly metadata!: k8s.apiextensions.CustomResource["metadata"];

  constructor(name: string, args: k8s.apiextensions.CustomResourcePatchArgs, opts?: TypedOptions) {
    super(name, args as JsonObject, { fields: ["spec", "status"], patch: true }, opts);
  }
}
