import { createHash } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { field, isObject, UNKNOWN, UserError } from "../../core/model";
import type { JsonObject, Settings } from "../../core/model";
import { toSources } from "../../core/sources";
import { PULUMI_KUBERNETES_SETTINGS } from "../../provider/stored/pulumi-kubernetes";
import type { SettingsArgs } from "../args";
import type { Definition } from "../build";
import { getObject } from "../get-object";
import { nearestProvider } from "../provider";
import { isPulumiKubernetesProvider, LOCAL_TYPES } from "../registrations";
import { peek } from "../resolver";
import { stackSettings, toRunError } from "../settings";
import { Single } from "../single";
import { kubernetesType, skipTransformations } from "../transformations";
import type { TransformationArgs } from "../transformations";

export interface TypedOptions extends pulumi.CustomResourceOptions {
  /** Settings for this resource, as in the args of a `KubeObject`. */
  readonly kubesteady?: SettingsArgs;
}

/** The outputs of pulumi-kubernetes' class `Original`, on a resource of ours. */
export type Typed<Original> = pulumi.CustomResource & Omit<Original, keyof pulumi.CustomResource>;

/** @internal */
export interface TypedKind {
  readonly apiVersion: string;
  readonly kind: string;
  /** Its top-level fields, which become outputs. */
  readonly fields: readonly string[];
}

export interface TypedClass<Args, Original> {
  new (name: string, args?: Args, opts?: TypedOptions): Typed<Original>;
  /** Reads an existing object, at every preview and up. `id` is `namespace/name`, or a name. */
  get(name: string, id: pulumi.Input<string>, opts?: TypedOptions): Typed<Original>;
  isInstance(value: unknown): value is Typed<Original>;
  /** @internal */
  readonly typedKind: TypedKind;
}

/** pulumi-kubernetes' types spell `x-kubernetes-*` with underscores. */
function withWireNames(crd: JsonObject): JsonObject {
  return JSON.parse(
    JSON.stringify(crd).replace(/"x_kubernetes_\w+":/g, (key) => key.replaceAll("_", "-")),
  ) as JsonObject;
}

/** Ignoring what told pulumi-kubernetes where to deploy would send objects to whatever the environment names. */
function refuseOldDestination(provider: pulumi.ProviderResource | undefined, settings: Settings): void {
  if (isPulumiKubernetesProvider(provider)) {
    throw new UserError(
      "A pulumi-kubernetes Provider cannot be used here. Make it with the Provider of kubesteady/k8s, which takes the same args.",
    );
  }
  // pulumi-kubernetes did not read the stack's config for a resource with a Provider either.
  if (provider) return;
  const config = pulumi.runtime.allConfig();
  const unread = PULUMI_KUBERNETES_SETTINGS.find(
    (name) => config[`kubernetes:${name}`] && settings[name] === undefined,
  );
  if (unread)
    throw new UserError(
      `The stack sets kubernetes:${unread}, which kubesteady does not read. Set kubesteady:${unread} too.`,
    );
}

function define(name: string, args: JsonObject, opts: TypedOptions, patch?: true): Definition {
  const { kubesteady = {}, parent } = opts;
  return {
    args: kubesteady,
    sourceArgs: [],
    single: true,
    patch,
    async load(resolver, { settings }) {
      refuseOldDestination(nearestProvider(opts, true), settings);
      const { value, secrets } = await resolver.resolve(args, "args");
      const manifest =
        args.kind === "CustomResourceDefinition" ? withWireNames(value as JsonObject) : (value as JsonObject);
      if (patch || manifest.metadata === UNKNOWN || field(manifest.metadata, "name"))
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

const outputNames = (fields: readonly string[]) => ["apiVersion", "kind", "metadata", ...fields];

interface Shape {
  readonly fields: readonly string[];
  readonly patch?: true;
}

export class TypedResource extends Single {
  /** @internal */
  constructor(name: string, manifest: JsonObject, { fields, patch }: Shape, opts: TypedOptions = {}) {
    const kind = `${manifest.kind}${patch ? "Patch" : ""}`;
    // As in pulumi-kubernetes, what a transformation adds that the kind does not have, such as `tags`, is left out.
    const known = [...outputNames(fields), ...Object.keys(manifest)];
    const redefine = ({ props, opts }: TransformationArgs) =>
      define(name, Object.fromEntries(Object.entries(props).filter(([key]) => known.includes(key))), opts, patch);
    const resourceClass = {
      // The kind is part of the type, since a Deployment and a Service often share a resource name.
      type: `${manifest.apiVersion}.${kind}`.replaceAll("/", "."),
      ignorePrefix: "",
      typed: { type: kubernetesType(`${manifest.apiVersion}`, kind), props: manifest },
      redefine,
      ...define(name, manifest, opts, patch),
    };
    super(name, resourceClass, opts);
    for (const key of outputNames(fields)) Object.assign(this, { [key]: this.liveField(key) });
  }
}

interface ReadArgs {
  readonly apiVersion: pulumi.Input<string>;
  readonly kind: pulumi.Input<string>;
  readonly id: pulumi.Input<string>;
}

/** What `.get` returns: an existing object's fields, on a resource that is not in the stack's state. */
class ReadResource extends pulumi.CustomResource {
  constructor(name: string, { apiVersion, kind, id }: ReadArgs, fields: readonly string[], opts: TypedOptions = {}) {
    super(LOCAL_TYPES.read, name, {}, { ...opts, transformations: [skipTransformations] });
    const object = pulumi.output(id).apply((text) => {
      const [objectName = "", namespace] = text.split("/").reverse();
      const args = { ...opts.kubesteady, ...(namespace && { namespace }), apiVersion, kind, name: objectName };
      try {
        refuseOldDestination(nearestProvider(opts, true), { ...stackSettings(), ...(args as Settings) });
      } catch (error) {
        throw toRunError(error);
      }
      return getObject(args, opts);
    }) as pulumi.Output<JsonObject>;
    Object.assign(this, { id: pulumi.output(id) });
    for (const key of outputNames(fields)) {
      const value = object.apply((live) => live[key]);
      // A Secret's name is no secret, and other objects need it in the clear.
      const isData = fields.includes(key) && key !== "type";
      Object.assign(this, { [key]: isData ? value : pulumi.unsecret(value) });
    }
  }
}

/** The class for one kind. `fields` are its top-level fields, which become outputs. */
export function typed<Args, Original>(
  apiVersion: string,
  kind: string,
  fields: readonly string[],
): TypedClass<Args, Original> {
  return class extends TypedResource {
    static readonly typedKind: TypedKind = { apiVersion, kind, fields };

    static get(name: string, id: pulumi.Input<string>, opts?: TypedOptions) {
      return new ReadResource(name, { apiVersion, kind, id }, fields, opts);
    }

    static override isInstance(value: unknown): value is TypedResource {
      return value instanceof this;
    }

    constructor(name: string, args?: Args, opts?: TypedOptions) {
      super(name, { ...args, apiVersion, kind }, { fields }, opts);
    }
  } as unknown as TypedClass<Args, Original>;
}

/** A custom resource, whose args say its type. */
export class CustomResource extends TypedResource {
  readonly apiVersion!: pulumi.Output<string>;
  readonly kind!: pulumi.Output<string>;
  readonly metadata!: import("@pulumi/kubernetes").apiextensions.CustomResource["metadata"];

  /** Reads an existing object, at every preview and up. `id` is `namespace/name`, or a name. */
  static get(name: string, args: ReadArgs & TypedOptions): CustomResource {
    const { apiVersion, kind, id, ...opts } = args;
    return new ReadResource(name, { apiVersion, kind, id }, ["spec", "status"], opts) as CustomResource;
  }

  constructor(name: string, args: import("@pulumi/kubernetes").apiextensions.CustomResourceArgs, opts?: TypedOptions) {
    super(name, args as JsonObject, { fields: ["spec", "status"] }, opts);
  }
}
