// Pulumi keeps a resource's options to itself, so a child cannot read its parent's `retainOnDelete`, `providers` or
// `transforms`. A stack transformation could, but inline programs import us before there is a stack to add one to.
// So this file wraps the functions of Pulumi's runtime that are given them, and is the only one that does.
import { pathToFileURL } from "node:url";
import * as pulumi from "@pulumi/pulumi";
import { CallbackServer } from "@pulumi/pulumi/runtime/callbacks";
import { resourceType } from "../provider/stored/deployment";
import runtime = require("@pulumi/pulumi/runtime/resource"); // eslint-disable-line @typescript-eslint/no-require-imports
import { peek } from "./resolver";

export const PACKAGE = "kubesteady";

/** The types of resources that live only in the program. Pulumi's engine never hears of them. */
export const LOCAL_TYPES = { provider: `pulumi:providers:${PACKAGE}`, read: `${PACKAGE}:index:Read` };

export type AnyOptions = pulumi.CustomResourceOptions & pulumi.ComponentResourceOptions & { kubesteady?: object };

export interface Registration {
  readonly resource: pulumi.Resource;
  readonly type: string;
  readonly name: string;
  readonly custom: boolean;
  readonly props: pulumi.Inputs;
  /** As its `transformations` left them. */
  readonly opts: AnyOptions;
  /** What Pulumi sends to the engine, which it reads only once the resource's inputs have resolved. */
  readonly sent: AnyOptions;
}

const registrations = new WeakMap<pulumi.Resource, Registration>();
const transformsByRun = new WeakMap<object, pulumi.ResourceTransform[]>();

/** A resource and its ancestors, nearest first. */
export function lineage(resource: pulumi.Resource | undefined): Registration[] {
  const registration = resource && registrations.get(resource);
  return registration ? [registration, ...lineage(registration.opts.parent)] : [];
}

let pluginRun: object | undefined;

/** Says that this process is the plugin. It lives for one run, and gets a new monitor for each resource. */
export function servePlugin(): void {
  pluginRun = {};
}

/** The program is then another process, whose end cannot be seen from here. */
export const servesPlugin = () => pluginRun !== undefined;

/** Stands for the running program. An inline Automation API process runs one after another. */
export function currentRun(): object {
  return pluginRun ?? pulumi.runtime.getMonitor() ?? pulumi.runtime;
}

/** What the program gave to `registerResourceTransform`. */
export function stackTransforms(): pulumi.ResourceTransform[] {
  return transformsByRun.get(currentRun()) ?? [];
}

const packageOf = (provider: unknown) => (provider as { getPackage?(): string } | undefined)?.getPackage?.();
export const isOurProvider = (provider: unknown) => packageOf(provider) === PACKAGE;
/** One of pulumi-kubernetes'. */
export const isPulumiKubernetesProvider = (provider: unknown) => packageOf(provider) === "kubernetes";

export function providersIn({ provider, providers = [] }: AnyOptions): pulumi.ProviderResource[] {
  return [...(provider ? [provider] : []), ...Object.values(providers)];
}

/** pulumi-kubernetes cannot read our Provider, and would deploy to whichever cluster the environment names. */
function refusePulumiKubernetesResource(resource: pulumi.Resource, type: string, name: string): void {
  const nearest = lineage(resource)
    .map(({ opts }) => providersIn(opts))
    .find((providers) => providers.some((provider) => isOurProvider(provider) || isPulumiKubernetesProvider(provider)));
  if (!nearest || nearest.some(isPulumiKubernetesProvider)) return;
  throw new pulumi.RunError(
    `"${name}" (${type}) is a resource of @pulumi/kubernetes, which cannot use kubesteady's Provider. Give it a Provider from @pulumi/kubernetes as its provider option.`,
  );
}

/** The engine knows none of our Providers, and would refuse a reference to one. */
function removeOurProviders(opts: AnyOptions, inherited: pulumi.ProviderResource | undefined): void {
  if (isOurProvider(opts.provider)) opts.provider = isOurProvider(inherited) ? undefined : inherited;
  const providers = Object.values(opts.providers ?? []);
  if (providers.some(isOurProvider)) opts.providers = providers.filter((provider) => !isOurProvider(provider));
}

/** Pulumi captures and source-maps dozens of stack traces for each resource, in case a promise leaks. That is slow. */
function withoutStackTraces(register: () => void): void {
  const { stackTraceLimit } = Error;
  if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) Error.stackTraceLimit = 0;
  try {
    register();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

const LIBRARY_FOLDERS = [`${pathToFileURL(__dirname).href}/`, "/@pulumi/"];

/**
 * Pulumi stores where a resource was made, and would name one of our constructors. The program's own frames say more,
 * and keep the state small. Older SDKs pass no stack trace.
 */
function withProgramFrames(args: Parameters<Register>): Parameters<Register> {
  const stackTrace = args[10];
  if (!Array.isArray(stackTrace)) return args;
  const frames = stackTrace.filter((frame) => frame && !LIBRARY_FOLDERS.some((folder) => frame.uri.includes(folder)));
  return args.toSpliced(9, 2, frames[0], frames) as Parameters<Register>;
}

type Register = (...args: Parameters<typeof runtime.registerResource>) => void;
const { registerResource } = runtime;
(runtime as { registerResource: Register }).registerResource = (...args) => {
  const [resource, parent, type, name, custom, , , props, opts] = args;
  registrations.set(resource, { resource, type, name, custom, props, opts: { ...opts }, sent: opts });
  if (Object.values(LOCAL_TYPES).includes(type)) {
    // Its children and dependants become those of its parent. The parent's own Output would make them wait for all of
    // the parent's children, themselves included.
    const urn = parent?.urn ?? pulumi.createUrn(`${pulumi.getProject()}-${pulumi.getStack()}`, "pulumi:pulumi:Stack");
    Object.assign(resource, { urn: pulumi.output(peek(urn).then(({ inner }) => inner)), id: pulumi.output(name) });
    return;
  }
  if (type.startsWith("kubernetes:")) refusePulumiKubernetesResource(resource, type, name);
  removeOurProviders(opts, custom ? resource.getProvider(type) : undefined);
  if (type.startsWith(resourceType(""))) withoutStackTraces(() => registerResource(...withProgramFrames(args)));
  else registerResource(...args);
};

const { registerStackTransform, registerTransform } = CallbackServer.prototype;
// A set's companion is no resource of the program's. Protected or retained, it could not prune.
CallbackServer.prototype.registerTransform = function (transform) {
  return registerTransform.call(this, async (args) => {
    if (args.type === resourceType("Pruner")) return undefined;
    const { provider } = args.opts as AnyOptions;
    const result = await transform(args);
    if (result?.opts) removeOurProviders(result.opts, provider);
    return result;
  });
};
CallbackServer.prototype.registerStackTransform = function (transform) {
  transformsByRun.set(currentRun(), [...stackTransforms(), transform]);
  registerStackTransform.call(this, transform);
};
