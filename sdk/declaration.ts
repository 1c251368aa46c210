// From what a program passes to a constructor, through its transformations, to what the resource is to be.
import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../core/model";
import type { Settings } from "../core/model";
import { settingNames } from "../core/rules";
import { resourceType } from "../provider/stored/deployment";
import { build } from "./build";
import type { Built, Definition } from "./build";
import { tellDeclared } from "./declared";
import { ignoreChangesRules } from "./ignore-changes";
import { organization } from "./mocks";
import { providerSettings } from "./provider";
import { lineage } from "./registrations";
import type { AnyOptions } from "./registrations";
import { peek } from "./resolver";
import type { Resolver } from "./resolver";
import { announceCrds, stackAround } from "./sources/stack";
import {
  differs,
  optionsInherited,
  refuseObjectEdits,
  runTransformations,
  runTransforms,
  snapshot,
  takeTransformations,
  transformsOf,
  USE_TRANSFORM,
  withSecretOutputs,
} from "./transformations";
import type { TransformationArgs, Subject } from "./transformations";

/** What tells one class of resource from another. */
export interface ResourceClass extends Definition {
  readonly type: string;
  /** What `ignoreChanges` paths start with. */
  readonly ignorePrefix: string;
  /** For a class of kubesteady/k8s: pulumi-kubernetes' type for it, and its args, which are its object. */
  readonly typed?: { readonly type: string; readonly props: pulumi.Inputs };
  /** The definition for args that a transformation has changed. Without it, such a change is refused. */
  redefine?(declaration: TransformationArgs): Definition;
}

/** A resource after its `transformations`, which run within its constructor. */
export interface Transformed extends TransformationArgs {
  readonly subject: Subject;
  readonly transformations: pulumi.ResourceTransformation[];
  /** The props as they were before, if any transformation ran. */
  readonly original?: pulumi.Inputs;
}

/** Call it from the resource's first transformation. */
export function transform(resourceClass: ResourceClass, given: pulumi.ResourceTransformationArgs): Transformed {
  const { resource, name, type } = given;
  const { typed, args } = resourceClass;
  const subject = { resource, name, types: typed ? [typed.type, type] : [type] };
  const transformations = takeTransformations(resource);
  const props = { ...(typed?.props ?? args) };
  const original = transformations.length > 0 ? snapshot(props) : undefined;
  const declaration = runTransformations(transformations, subject, { props, opts: given.opts });
  return { ...declaration, subject, transformations, original };
}

const warned = new WeakSet<pulumi.Resource>();

/** Only the classes of kubesteady/k8s read the option `kubesteady`, and only their own. */
function warnOfUnreadOption(resource: pulumi.Resource, typed: boolean, opts: AnyOptions): void {
  if (typed && opts.kubesteady) return;
  const holder = lineage(resource).find(({ opts }) => opts.kubesteady !== undefined);
  const isTypedParent = holder?.resource !== resource && holder?.type.startsWith(resourceType(""));
  if (!holder || isTypedParent || warned.has(holder.resource)) return;
  warned.add(holder.resource);
  void pulumi.log.warn(
    `The option kubesteady has no effect on "${holder.name}" or its children. Pass those settings to a Provider, and give that as the option ${holder.custom ? "provider" : "providers"}.`,
    holder.resource,
  );
}

/** Pulumi's engine runs `transforms` too, but on our encoded inputs, and we would not learn what they changed. */
async function afterTransforms(
  { typed }: ResourceClass,
  { subject, props, opts }: Transformed,
  resolver: Resolver,
): Promise<TransformationArgs> {
  if (transformsOf(subject.resource).length === 0) return { props, opts };
  const plain = typed ? withSecretOutputs(await resolver.resolve(props, "args")) : snapshot(props);
  const result = await runTransforms(subject, { props: plain, opts: snapshot(opts) });
  // One that looks for pulumi-kubernetes' type would not set these in the engine.
  const sent = lineage(subject.resource)[0]?.sent;
  if (sent) {
    sent.protect = result.opts.protect ?? sent.protect;
    sent.retainOnDelete = result.opts.retainOnDelete ?? sent.retainOnDelete;
  }
  return result;
}

function definitionOf(
  resourceClass: ResourceClass,
  original: pulumi.Inputs,
  { props, opts }: TransformationArgs,
): Definition {
  if (resourceClass.typed && resourceClass.redefine) return resourceClass.redefine({ props, opts });
  // A transformation meant for every resource, such as one that adds `tags`, is no reason to stop.
  const names = [...new Set([...Object.keys(original), ...resourceClass.sourceArgs, ...settingNames()])];
  const changed = (name: string) => props[name] !== original[name] && differs(original[name], props[name]);
  if (!names.some(changed)) return resourceClass;
  if (!resourceClass.redefine) throw new UserError(`A Pulumi transformation changes its args. ${USE_TRANSFORM}`);
  const args = Object.fromEntries(Object.entries(props).filter(([name]) => names.includes(name)));
  return resourceClass.redefine({ props: args, opts });
}

export async function buildResource(
  resourceClass: ResourceClass,
  transformed: Transformed,
  stackSettings: Settings,
  resolver: Resolver,
): Promise<Built> {
  const { resource, name } = transformed.subject;
  const { inner: urn } = await peek(pulumi.createUrn(name, resourceType(resourceClass.type), transformed.opts.parent));
  const declaration = await afterTransforms(resourceClass, transformed, resolver);
  const { opts } = declaration;
  warnOfUnreadOption(resource, resourceClass.typed !== undefined, opts);

  const inherited = await optionsInherited(lineage(resource)[0]?.opts.parent);
  const nearest = (option: "protect" | "retainOnDelete") =>
    [opts, ...inherited].find((level) => level[option] !== undefined)?.[option];
  const retain = nearest("retainOnDelete");
  // Pulumi's own record covers a parent that another copy of @pulumi/pulumi made.
  const protect = nearest("protect") ?? lineage(resource)[0]?.opts.protect;
  const surroundings = {
    urn: urn as string,
    stackName: [organization(), pulumi.getProject(), pulumi.getStack()].join("/"),
    protect: protect === true,
    customTimeouts: opts.customTimeouts,
    preview: pulumi.runtime.isDryRun(),
    stackSettings,
    providerSettings: await providerSettings(opts, resolver, inherited),
    dependsOn: lineage(resource).some(
      (level) => [level.opts.dependsOn ?? []].flat().length > 0 || (level.custom && level.resource !== resource),
    ),
    deletesFirst: pulumi.runtime.getConfig("pulumi:autonaming") !== undefined && !opts.deleteBeforeReplace,
    secretOutputs: opts.additionalSecretOutputs,
    stack: stackAround(resource, urn as string, opts.dependsOn),
    rules: [
      ...ignoreChangesRules(opts.ignoreChanges ?? [], resourceClass.ignorePrefix),
      ...(retain ? [{ retain: true }] : []),
    ],
  };
  const definition = definitionOf(resourceClass, transformed.original ?? transformed.props, declaration);
  const built = await tellDeclared(surroundings.urn, build(definition, surroundings, resolver));
  announceCrds(resource, built.sources);
  if (!resourceClass.typed && definition === resourceClass && !("transform" in resourceClass.args))
    await refuseObjectEdits(transformed.transformations, resource, built.sources);
  return built;
}
