// From a resource's args to the program that the provider gets.
import type { CustomTimeouts } from "@pulumi/pulumi";
import { collectReleases, isSkippedHook, skippedHookPlan } from "../core/helm";
import { looksNamespaced, parseDuration } from "../core/kinds";
import { emptyPlan, refOf, UNKNOWN, UserError } from "../core/model";
import type { ObjectPlan, Program, Rule, Settings } from "../core/model";
import { UNKNOWN_TEXT } from "../core/secrets";
import { resolveHashes } from "../core/sources";
import type { Source } from "../core/sources";
import { Resolver } from "./resolver";
import { Destination, ownSettings, secretSettings, underProvider } from "./settings";
import type { StackAround } from "./sources/stack";

/** Where a resource's settings and objects come from. */
export interface Definition {
  readonly args: object;
  /** The names of the args that are not settings. */
  readonly sourceArgs: readonly string[];
  readonly single: boolean;
  /** Its one manifest holds some fields of an object that is someone else's. */
  readonly patch?: true;
  load(resolver: Resolver, destination: Destination, stack?: StackAround): Promise<Source[]>;
}

export interface BuildContext extends Pick<Program, "urn" | "stackName" | "protect"> {
  readonly customTimeouts?: CustomTimeouts;
  readonly preview: boolean;
  readonly stackSettings: Settings;
  readonly providerSettings?: Settings;
  /** Its options make it wait for other resources. */
  readonly dependsOn?: boolean;
  /**
   * Pulumi would delete a replaced resource unasked and at once, before it is known whether its object is moving to
   * another resource. A new name is then an update, and the old object is pruned.
   */
  readonly deletesFirst?: boolean;
  /** From the resource's options. */
  readonly rules: Rule[];
  /** Its option `additionalSecretOutputs`. */
  readonly secretOutputs?: readonly string[];
  readonly stack?: StackAround;
}

export interface Built {
  readonly program: Program;
  readonly sources: Source[];
  readonly destination: Destination;
  readonly secretOutputs: readonly string[];
}

/** A field that is secret as an output must be secret in the plan and the state too. Names never are. */
function withSecretFields(source: Source, outputs: readonly string[]): Source {
  const { apiVersion, kind, metadata, ...content } = source.manifest;
  const fields = Object.keys(content).filter((key) => outputs.includes(key) || outputs.includes("object"));
  return fields.length === 0
    ? source
    : { ...source, secrets: [...(source.secrets ?? []), ...fields.map((key) => [key])] };
}

function standIn({ manifest, origin, plainName }: Source): ObjectPlan {
  const show = <T>(part: T) => (part === UNKNOWN ? UNKNOWN_TEXT : part);
  const { apiVersion, kind, namespace, name } = refOf(manifest);
  const ref = { apiVersion: show(apiVersion), kind: show(kind), namespace: show(namespace), name: show(name) };
  const named = plainName && plainName !== UNKNOWN ? { ...ref, name: `${plainName}-${UNKNOWN_TEXT}` } : ref;
  return {
    ...emptyPlan(named, kind === UNKNOWN ? "update" : "create"),
    rollout: kind === UNKNOWN ? "unknown" : false,
    unverified: `${origin} is not known yet; neither is what up will prune`,
  };
}

/** Pulumi takes an empty value, and zero, for no timeout of the program's. */
function inSeconds(timeouts: CustomTimeouts = {}): Program["customTimeouts"] {
  const entries = (["create", "update", "delete"] as const).flatMap((step) => {
    const nanoseconds = parseDuration(timeouts[step] || "0");
    if (nanoseconds === undefined) {
      throw new UserError(`customTimeouts.${step} is not a duration. Write it as "90s", "20m" or "1h30m".`);
    }
    return nanoseconds > 0 ? [[step, nanoseconds / 1e9] as const] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export async function build(
  definition: Definition,
  surroundings: BuildContext,
  resolver = new Resolver(),
): Promise<Built> {
  const { urn, stackName, protect, preview, rules, dependsOn, deletesFirst, secretOutputs = [] } = surroundings;
  const inArgs = await ownSettings(definition.args, definition.sourceArgs, resolver);
  const [stackSettings, own] = underProvider(surroundings.stackSettings, surroundings.providerSettings, inArgs);
  const secret = secretSettings(surroundings.providerSettings ?? {}, inArgs);
  const destination = new Destination(stackSettings, own);
  const loaded = await definition.load(resolver, destination, surroundings.stack);
  const namespace = loaded.some(({ manifest }) => !manifest.metadata.namespace) ? destination.namespace() : "";
  const { sources: collected, releases } = collectReleases(resolveHashes(loaded, namespace));
  const skipped = new Set(definition.patch ? [] : collected.filter(({ manifest }) => isSkippedHook(manifest)));
  // A resource of one object cannot go without it, since its outputs are that object.
  if (definition.single && skipped.size > 0) {
    throw new UserError(
      "Its object is a Helm hook for a delete, a rollback or a test, and would run as soon as it is applied. Remove the resource, or give the chart as `helm` to a Manifests. To apply it anyway, remove its helm.sh/hook annotation.",
    );
  }
  const sources = definition.single
    ? collected.map((source) => withSecretFields(source, secretOutputs))
    : collected.filter((source) => !skipped.has(source));
  if (resolver.sawUnknown && !preview) {
    throw new UserError(
      "Some of its inputs are not known, since they come from resources that this up leaves out. Include those too.",
    );
  }

  const isUnknown = ({ manifest }: Source) => {
    const { namespace, ...rest } = refOf(manifest);
    const effective = looksNamespaced(manifest) && (namespace || destination.settings.namespace);
    return [...Object.values(rest), effective].includes(UNKNOWN);
  };
  const unknown = sources.filter(isUnknown).map(standIn);
  const skippedHooks = [...skipped]
    .filter((source) => !isUnknown(source))
    .map(({ manifest }) => skippedHookPlan(manifest, namespace));
  const withoutKubeconfig = ({ kubeconfig, ...rest }: Settings) => rest;
  const program: Program = {
    urn,
    stackName,
    protect,
    customTimeouts: inSeconds(surroundings.customTimeouts),
    single: definition.single,
    patch: definition.patch && { hasDependencies: dependsOn === true || resolver.dependencies.length > 0 },
    pruned: !definition.single || sources.some(({ hashed }) => hashed) || (deletesFirst === true && !definition.patch),
    objects: sources.filter((source) => !isUnknown(source)).map(({ plainName, ...desired }) => desired),
    releases,
    skippedHooks: skippedHooks.length > 0 ? skippedHooks : undefined,
    unknown: unknown.length > 0 ? unknown : undefined,
    stackSettings: withoutKubeconfig(stackSettings),
    ownSettings: { ...withoutKubeconfig(own), rules: [...(own.rules ?? []), ...rules] },
    secretSettings: secret.length > 0 ? secret : undefined,
    kubeconfig: destination.settings.kubeconfig,
    ownKubeconfig: own.kubeconfig !== undefined,
  };
  return { program, sources, destination, secretOutputs };
}
