import * as pulumi from "@pulumi/pulumi";
import { UserError } from "../core/model";
import type { JsonObject, KubeDocument, Ref } from "../core/model";
import { LONG, speedUpLongStrings } from "../provider/engine/long-strings";
import { resourceType } from "../provider/stored/deployment";
import { encodeProgram } from "../provider/stored/inputs";
import { decodeIdentities } from "../provider/stored/outputs";
import type { Built } from "./build";
import { buildResource, transform } from "./declaration";
import type { ResourceClass } from "./declaration";
import { tellNewerAccess } from "./declared";
import { explicitHost } from "./host-provider";
import { isMocked, MOCKABLE_FIELDS, mockApplied } from "./mocks";
import { forPolicies } from "./objects-of";
import { waitForTurn } from "./order";
import { predictObject } from "./predict";
import { addPruner } from "./pruner";
import { isPulumiKubernetesProvider, isOurProvider } from "./registrations";
import type { AnyOptions } from "./registrations";
import { peek, Resolver } from "./resolver";
import { learnSecrets, secretOutputFields } from "./secrets";
import { stackSettings, toRunError } from "./settings";
import { PROVIDER_STUB } from "./stub";

/** The part of a resource's state that its outputs show. */
export interface AppliedOutputs {
  readonly records: ReadonlyArray<{ readonly ref: Ref; readonly uid: string; readonly dropped?: boolean }>;
  readonly live?: KubeDocument;
}

/** What a resource's outputs are made from. */
export interface Result extends Built {
  /** Absent where a preview does not know it. */
  readonly state?: AppliedOutputs;
  /** In a preview of an update, what its one object will be. */
  readonly predicted?: KubeDocument;
  readonly mayBeRenamed?: boolean;
  /** The top-level fields of its one object that hold a secret of any resource. */
  readonly secretFields?: readonly string[];
}

function encode(built: Built) {
  const inputs = encodeProgram(built.program, forPolicies(built));
  // This process is the user's, so it is left as it is unless there is something to gain.
  if (inputs.objects.manifests.length >= LONG) speedUpLongStrings(require.resolve("@pulumi/pulumi"));
  return inputs;
}

/** What Pulumi is given as the resource's inputs. A failure to build them is for the provider to report. */
function inputsFor(building: Promise<Built>, resolver: Resolver): pulumi.Inputs {
  const encoded = building.then(encode).catch(() => undefined);
  return {
    __provider: PROVIDER_STUB,
    objects: {
      __program: encoded.then((inputs) => inputs?.objects.__program ?? ""),
      manifests: pulumi.secret(encoded.then((inputs) => inputs?.objects.manifests ?? "")),
      names: encoded.then((inputs) => inputs?.objects.names),
    },
    __secrets: pulumi.secret(encoded.then((inputs) => inputs?.__secrets ?? "")),
    __state: undefined,
    __preview: pulumi.runtime.isDryRun(),
    __problem: building.then(
      () => undefined,
      (error: unknown) => (error instanceof UserError ? error.message : Promise.reject(error as Error)),
    ),
    __after: encoded.then(() => resolver.dependencies),
    ...(isMocked() && Object.fromEntries(MOCKABLE_FIELDS.map((name) => [name, undefined]))),
  };
}

/** The options that are Pulumi's to act on. */
function engineOptions({ ignoreChanges, ...opts }: AnyOptions): AnyOptions {
  const namesCluster = isOurProvider(opts.provider) || isPulumiKubernetesProvider(opts.provider);
  const host = (namesCluster ? undefined : opts.provider) ?? opts.parent?.getProvider(resourceType("Any"));
  return {
    ...opts,
    provider: host ?? explicitHost(),
    // It does not run this resource, but the resource's children inherit it.
    providers: namesCluster && opts.provider ? [opts.provider] : undefined,
    additionalSecretOutputs: ["__secrets", ...(opts.additionalSecretOutputs ?? [])],
  };
}

type RawOutputs = Record<string, pulumi.Output<unknown>>;

async function resultOf(built: Built, outputs: RawOutputs, resolver: Resolver): Promise<Result> {
  const read = async (name: string) => {
    const output = outputs[name];
    return output && (await peek(output)).inner;
  };
  const preview = pulumi.runtime.isDryRun();
  if (isMocked()) {
    if (preview) return built;
    const fields = Object.fromEntries(MOCKABLE_FIELDS.map((name) => [name, outputs[name]]));
    const { value } = await new Resolver().resolve(fields, "the mock's state");
    return { ...built, state: mockApplied(built, value as JsonObject) };
  }
  const [id, __state, __secrets] = await Promise.all(["id", "__state", "__secrets"].map(read));
  if (typeof __state === "string" && typeof __secrets === "string") {
    const { kubeconfig, ...state } = decodeIdentities({ __state, __secrets });
    if (!preview && typeof id === "string" && kubeconfig) tellNewerAccess({ owner: id, kubeconfig }, built);
    return { ...built, state };
  }
  const { single, patch } = built.program;
  if (!preview || typeof id !== "string" || !single || patch) return built;
  const predicted = resolver.sawUnknown ? undefined : await predictObject(built, id);
  return { ...built, predicted, mayBeRenamed: !predicted };
}

async function withSecretFields(result: Result): Promise<Result> {
  const object = result.state?.live ?? result.predicted;
  if (!object) return result;
  // An object with a generated name keeps its first one.
  if (result.program.objects[0]?.autonamed) learnSecrets(result, object.metadata.name);
  const fields = await secretOutputFields(object, { inDoubt: true });
  delete object.metadata.managedFields;
  return { ...result, secretFields: fields };
}

/** The one Pulumi resource behind `KubeObject`, `Manifests`, `Patch` and the typed resources. */
export abstract class ObjectSet extends pulumi.CustomResource {
  private readonly result: pulumi.Output<() => Result | undefined>;

  /** @internal */
  protected constructor(name: string, resourceClass: ResourceClass, opts: pulumi.CustomResourceOptions = {}) {
    const settings = stackSettings();
    const resolver = new Resolver();
    let building!: Promise<Built>;
    // Pulumi calls this within `super`: the first moment at which the resource and all its transformations exist.
    const toInputs: pulumi.ResourceTransformation = (given) => {
      const transformed = transform(resourceClass, { ...given, opts: { ...opts } });
      building = buildResource(resourceClass, transformed, settings, resolver);
      const inTurn = building.then((built) => waitForTurn(given.resource, built.program).then(() => built));
      return { props: inputsFor(inTurn, resolver), opts: engineOptions(transformed.opts) };
    };
    const transformations = [toInputs, ...(opts.transformations ?? [])];
    super(resourceType(resourceClass.type), name, {}, { ...opts, transformations });

    // A subclass puts outputs of its own under some of these names.
    const outputs = { ...this } as unknown as RawOutputs;
    const result = building.then(
      (built) => {
        learnSecrets(built);
        return resultOf(built, outputs, resolver).then(withSecretFields);
      },
      // Under mocks there is no provider to report it.
      (error: unknown) => (isMocked() ? Promise.reject(toRunError(error) as Error) : undefined),
    );
    addPruner(name, this, result);
    // The URN carries the dependency and is known in a preview. The function keeps Pulumi from walking the result.
    this.result = this.urn.apply(() => result.then((value) => () => value));
  }

  /** @internal An output that may be known, in whole or in part, while the resource is still to be updated. */
  protected derive<T>(pick: (result: Result) => unknown): pulumi.Output<T> {
    return this.result.apply((get) => {
      const result = get();
      return result ? pick(result) : pulumi.unknown;
    }) as pulumi.Output<T>;
  }
}
