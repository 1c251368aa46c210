// Pulumi would show `transformations` and `transforms` only our encoded inputs, under a type that no transformation
// written for pulumi-kubernetes looks for. So we run them ourselves, on what the program wrote.
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { describeRef, refOf, setAt, UserError, valueAt } from "../core/model";
import type { Json } from "../core/model";
import type { Source } from "../core/sources";
import { lineage, stackTransforms } from "./registrations";
import type { AnyOptions, Registration } from "./registrations";
import type { Resolved } from "./resolver";

/** What a transformation is given, and may return changed. */
export interface TransformationArgs {
  readonly props: pulumi.Inputs;
  readonly opts: AnyOptions;
}

/** A resource as transformations see it. Each is offered the types in turn, until it acts on one. */
export interface Subject {
  readonly resource: pulumi.Resource;
  readonly name: string;
  readonly types: readonly string[];
  readonly custom?: boolean;
}

/** pulumi-kubernetes' type for a kind, such as `kubernetes:core/v1:Service`. */
export function kubernetesType(apiVersion: string, kind: string): string {
  return `kubernetes:${apiVersion.includes("/") ? "" : "core/"}${apiVersion}:${kind}`;
}

/** Copies lists and plain objects. Outputs, resources and functions stay themselves. */
export function snapshot<T>(value: T): T {
  if (Array.isArray(value)) return value.map(snapshot) as T;
  if (typeof value !== "object" || value === null) return value;
  const plain = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
  return plain ? (Object.fromEntries(Object.entries(value).map(([key, item]) => [key, snapshot(item)])) as T) : value;
}

export const differs = (before: unknown, after: unknown) => !isDeepStrictEqual(snapshot(before), snapshot(after));

function updated(current: TransformationArgs, result: Partial<TransformationArgs> | undefined): TransformationArgs {
  return { props: result?.props ?? current.props, opts: result?.opts ?? current.opts };
}

/**
 * Takes a resource's transformations out of Pulumi's hands, and leaves them for its children. Call it from the first of
 * them: Pulumi is then looping over this very list.
 */
export function takeTransformations(resource: pulumi.Resource): pulumi.ResourceTransformation[] {
  const internals = resource as unknown as { __transformations: pulumi.ResourceTransformation[] };
  return (internals.__transformations = internals.__transformations.splice(1));
}

/** As a resource's first transformation, keeps the program's own away from it. */
export const skipTransformations: pulumi.ResourceTransformation = ({ resource }) => {
  takeTransformations(resource);
  return undefined;
};

export function runTransformations(
  transformations: readonly pulumi.ResourceTransformation[],
  { resource, name, types }: Subject,
  declaration: TransformationArgs,
): TransformationArgs {
  let current = declaration;
  for (const transformation of transformations) {
    const before = snapshot(current);
    for (const type of types) {
      current = updated(current, transformation({ resource, name, type, ...current }));
      if (differs(before, current)) break;
    }
  }
  return current;
}

/** The `transforms` that the engine applies to a resource: its own, its ancestors', then the stack's. */
export function transformsOf(resource: pulumi.Resource): pulumi.ResourceTransform[] {
  return [...lineage(resource).flatMap(({ opts }) => opts.transforms ?? []), ...stackTransforms()];
}

export async function runTransforms(
  { resource, name, types, custom = true }: Subject,
  declaration: TransformationArgs,
  transforms = transformsOf(resource),
): Promise<TransformationArgs> {
  let current = declaration;
  for (const transform of transforms) {
    const before = snapshot(current);
    for (const type of types) {
      current = updated(current, await transform({ custom, name, type, ...current }));
      if (differs(before, current)) break;
    }
  }
  return current;
}

/** Plain values with secrets as Outputs, as `transforms` expect. A secret then stays one wherever it is moved. */
export function withSecretOutputs({ value, secrets }: Resolved): pulumi.Inputs {
  const root = { value: value ?? null };
  for (const pointer of secrets.toSorted((a, b) => b.length - a.length)) {
    const secret = valueAt(root, ["value", ...pointer]);
    if (secret !== undefined) setAt(root, ["value", ...pointer], pulumi.secret(secret) as unknown as Json);
  }
  return root.value as pulumi.Inputs;
}

/** The options of a resource and its ancestors, nearest first, each after its `transforms`. */
export function optionsInherited(parent: pulumi.Resource | undefined): Promise<AnyOptions[]> {
  const afterTransforms = async ({ type, props, opts, ...ancestor }: Registration) => {
    if (transformsOf(ancestor.resource).length === 0) return opts;
    const declaration = snapshot({ props, opts });
    // The engine has run these on the resolved props already, and reported any real failure.
    return (await runTransforms({ ...ancestor, types: [type] }, declaration).catch(() => declaration)).opts;
  };
  return Promise.all(lineage(parent).map(afterTransforms));
}

export const USE_TRANSFORM =
  "Make that change in the `transform` arg of Manifests, or in the manifest itself, or have the transformation skip this resource.";

/** pulumi-kubernetes made a resource of each object in a file or chart, and transformations could edit those. */
export async function refuseObjectEdits(
  transformations: readonly pulumi.ResourceTransformation[],
  resource: pulumi.Resource,
  sources: readonly Source[],
): Promise<void> {
  const transforms = transformsOf(resource);
  if (transformations.length + transforms.length === 0) return;
  for (const { manifest } of sources) {
    const { apiVersion, kind, name } = refOf(manifest);
    const subject = { resource, name, types: [kubernetesType(apiVersion, kind)] };
    const transformed = runTransformations(transformations, subject, { props: snapshot(manifest), opts: {} });
    const { props } = await runTransforms(subject, transformed, transforms);
    const edited = [...Object.keys(manifest), "spec", "data"].some((key) => differs(manifest[key], props[key]));
    if (edited) {
      throw new UserError(
        `A Pulumi transformation edits ${describeRef(refOf(manifest))}, and those reach only the classes of kubesteady/k8s. ${USE_TRANSFORM}`,
      );
    }
  }
}
