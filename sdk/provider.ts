import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../core/model";
import type { Settings } from "../core/model";
import type { SettingsArgs } from "./args";
import { isPulumiKubernetesProvider, isOurProvider, lineage, PACKAGE, providersIn } from "./registrations";
import type { AnyOptions } from "./registrations";
import type { Resolver } from "./resolver";
import { ownSettings } from "./settings";
import { optionsInherited } from "./transformations";

export interface ProviderArgs extends Omit<SettingsArgs, "kubeconfig"> {
  /**
   * The path of a kubeconfig, or its contents as text or as an object.
   * @default the stack's `kubeconfig` setting
   */
  readonly kubeconfig?: pulumi.Input<string | object | undefined>;
}

/** pulumi-kubernetes' args that would send objects elsewhere if they were ignored, with the way out. */
const REFUSED = {
  cluster: "Give a context that names the cluster.",
  renderYamlToDirectory: "Run `kubesteady render`, or read the manifests with objectsOf.",
};

const CLUSTER_GONE = "To forget a cluster that is gone, run refresh or destroy with KUBESTEADY_CLUSTER_GONE=true.";
const WARNED = { deleteUnreachable: CLUSTER_GONE, skipUpdateUnreachable: CLUSTER_GONE };

/** These tune pulumi-kubernetes' own machinery. */
const IGNORED = [
  "alwaysRender",
  "clusterIdentifier",
  "enableConfigMapMutable",
  "enablePatchForce",
  "enableSecretMutable",
  "enableServerSideApply",
  "helmReleaseSettings",
  "kubeClientSettings",
  "suppressDeprecationWarnings",
  "suppressHelmHookWarnings",
] as const;

/** The args of pulumi-kubernetes' Provider that are no settings of ours. */
type PulumiKubernetesName =
  keyof typeof REFUSED | keyof typeof WARNED | (typeof IGNORED)[number] | "upsertExistingObjects";
type PulumiKubernetesArgs = { readonly [Name in PulumiKubernetesName]?: unknown };

/**
 * Settings, such as a cluster, a namespace and rules, for the resources that get it through `provider`, `providers` or
 * a parent. It is not in the stack's state, so adding, renaming or removing one changes nothing by itself.
 */
export class Provider extends pulumi.ProviderResource {
  /** @internal Named `__…` so that a Provider among a stack's outputs does not show its kubeconfig. */
  readonly __args: ProviderArgs & PulumiKubernetesArgs;

  static override isInstance(value: unknown): value is Provider {
    return isOurProvider(value);
  }

  constructor(name: string, args: ProviderArgs & PulumiKubernetesArgs = {}, opts?: pulumi.ResourceOptions) {
    super(PACKAGE, name, {}, opts);
    this.__args = args;
    for (const [key, advice] of Object.entries(WARNED)) {
      if (args[key as PulumiKubernetesName])
        void pulumi.log.warn(`Provider "${name}": ${key} has no effect. ${advice}`);
    }
  }
}

/** The nearest Provider that these options lead to, ours or pulumi-kubernetes'. Ours wins where both are given. */
export function nearestProvider(
  opts: AnyOptions,
  alsoPulumiKubernetes = false,
  inherited = lineage(opts.parent).map((ancestor) => ancestor.opts),
): pulumi.ProviderResource | undefined {
  const levels = [opts, ...inherited].map(providersIn);
  // A component made by another copy of @pulumi/pulumi has no lineage, but still hands its providers down.
  levels.push([PACKAGE, "kubernetes"].flatMap((name) => opts.parent?.getProvider(`${name}:index:Any`) ?? []));
  return levels
    .map(
      (providers) =>
        providers.find(isOurProvider) ??
        (alsoPulumiKubernetes ? providers.find(isPulumiKubernetesProvider) : undefined),
    )
    .find((provider) => provider !== undefined);
}

/** The settings of the Provider that these options lead to. Resolving them waits for all that it depends on. */
export async function providerSettings(
  opts: AnyOptions,
  resolver: Resolver,
  inherited?: AnyOptions[],
): Promise<Settings | undefined> {
  const provider = nearestProvider(opts, false, inherited ?? (await optionsInherited(opts.parent))) as
    Provider | undefined;
  if (!provider) return undefined;
  const [registration] = lineage(provider);
  const { upsertExistingObjects, ...args } = provider.__args;
  try {
    for (const [key, advice] of Object.entries(REFUSED)) {
      if (args[key as keyof typeof REFUSED] !== undefined) throw new UserError(`${key} is not supported. ${advice}`);
    }
    await resolver.resolve(urnsOf(registration?.opts.dependsOn), "dependsOn");
    const others = [...Object.keys(REFUSED), ...Object.keys(WARNED), ...IGNORED];
    return await ownSettings({ adopt: upsertExistingObjects, ...args }, others, resolver);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`Provider "${registration?.name}": ${error.message}`);
  }
}

/** Resolves once these resources are applied, and depends on them. */
export function urnsOf(dependsOn: pulumi.ResourceOptions["dependsOn"]): pulumi.Output<string[]> | undefined {
  if (!dependsOn || (Array.isArray(dependsOn) && dependsOn.length === 0)) return undefined;
  return pulumi.output(dependsOn).apply((given) => pulumi.all([given].flat().map(({ urn }) => urn)));
}
