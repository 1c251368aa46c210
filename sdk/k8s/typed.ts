import { createHash } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { field, isObject, LEGACY_SETTINGS, toSources, UNKNOWN, UserError } from "../../core";
import type { JsonObject, Settings } from "../../core";
import type { SettingsArgs } from "../args";
import type { Definition } from "../build";
import { peek } from "../resolver";
import { Single } from "../single";

export interface TypedOptions extends pulumi.CustomResourceOptions {
  /** Settings for this resource, as in the args of a `KubeObject`. */
  readonly kubesteady?: SettingsArgs;
}

/** The outputs of pulumi-kubernetes' class `Original`, on a resource of ours. */
export type Typed<Original> = pulumi.CustomResource & Omit<Original, keyof pulumi.CustomResource>;
export type TypedClass<Args, Original> = new (name: string, args?: Args, opts?: TypedOptions) => Typed<Original>;

/** pulumi-kubernetes' types spell `x-kubernetes-*` with underscores. */
function withWireNames(crd: JsonObject): JsonObject {
  return JSON.parse(
    JSON.stringify(crd).replace(/"x_kubernetes_\w+":/g, (key) => key.replaceAll("_", "-")),
  ) as JsonObject;
}

/** Ignoring what told pulumi-kubernetes where to deploy would send objects to whatever the environment names. */
function refuseOldDestination(provider: pulumi.ProviderResource | undefined, settings: Settings): void {
  if (provider) {
    throw new UserError(
      "A pulumi-kubernetes Provider cannot be used here. Remove it, and pass its settings as the option { kubesteady: { kubeconfig, context, namespace } }.",
    );
  }
  const config = pulumi.runtime.allConfig();
  const unread = LEGACY_SETTINGS.find((name) => config[`kubernetes:${name}`] && settings[name] === undefined);
  if (unread)
    throw new UserError(
      `The stack sets kubernetes:${unread}, which kubesteady does not read. Set kubesteady:${unread} too.`,
    );
}

function define(name: string, args: JsonObject, { kubesteady = {}, provider, parent }: TypedOptions): Definition {
  return {
    args: kubesteady,
    sourceArgs: [],
    single: true,
    async load(resolver, { settings }) {
      refuseOldDestination(provider ?? parent?.getProvider("kubernetes:core/v1:Pod"), settings);
      const { value, secrets } = await resolver.resolve(args, "args");
      const manifest =
        args.kind === "CustomResourceDefinition" ? withWireNames(value as JsonObject) : (value as JsonObject);
      if (manifest.metadata === UNKNOWN || field(manifest.metadata, "name"))
        return toSources(manifest, `"${name}"`, secrets);

      // Derived from the URN, it is known in a preview. The provider keeps the first name through later renames.
      const { inner: urn } = await peek(pulumi.createUrn(name, `${args.kind}`, parent));
      const inherited = settings.handedOver.filter(({ kind, resource }) => kind === args.kind && resource === name);
      if (inherited.length > 1)
        throw new UserError(
          `Several ${args.kind} resources named "${name}" were handed over. Write metadata.name to say which this is.`,
        );
      const generated =
        inherited[0]?.name ?? `${name}-${createHash("sha256").update(`${urn}`).digest("hex").slice(0, 8)}`;
      const metadata = { ...(isObject(manifest.metadata) && manifest.metadata), name: generated };
      return toSources({ ...manifest, metadata }, `"${name}"`, secrets).map((source) => ({
        ...source,
        autonamed: name,
      }));
    },
  };
}

class TypedResource extends Single {
  constructor(name: string, manifest: JsonObject, fields: readonly string[], opts: TypedOptions = {}) {
    const { kubesteady, provider, ...rest } = opts;
    // The kind is part of the type, since a Deployment and a Service often share a resource name.
    const type = `${manifest.apiVersion}.${manifest.kind}`.replaceAll("/", ".");
    super(name, { type, ignorePrefix: "", ...define(name, manifest, opts) }, rest);
    for (const key of ["apiVersion", "kind", "metadata", ...fields])
      Object.assign(this, { [key]: this.liveField(key) });
  }
}

/** The class for one kind. `fields` are its top-level fields, which become outputs. */
export function typed<Args, Original>(
  apiVersion: string,
  kind: string,
  fields: readonly string[],
): TypedClass<Args, Original> {
  return class extends TypedResource {
    constructor(name: string, args?: Args, opts?: TypedOptions) {
      super(name, { ...args, apiVersion, kind }, fields, opts);
    }
  } as unknown as TypedClass<Args, Original>;
}

/** A custom resource, whose args say its type. */
export class CustomResource extends TypedResource {
  readonly apiVersion!: pulumi.Output<string>;
  readonly kind!: pulumi.Output<string>;
  readonly metadata!: import("@pulumi/kubernetes").apiextensions.CustomResource["metadata"];

  constructor(name: string, args: import("@pulumi/kubernetes").apiextensions.CustomResourceArgs, opts?: TypedOptions) {
    super(name, args as JsonObject, ["spec", "status"], opts);
  }
}
