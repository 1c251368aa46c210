import * as pulumi from "@pulumi/pulumi";
import { decodeState, encodeProgram, resourceType, UserError } from "../core";
import type { Outputs, State } from "../core";
import { build } from "./build";
import type { Built, Definition } from "./build";
import { ignoreChangesRules } from "./ignore-changes";
import { addPruner } from "./pruner";
import { peek, Resolver } from "./resolver";
import { stackSettings } from "./settings";
import { PROVIDER_STUB } from "./stub";

/** What a resource's outputs are made from. `state` is absent where a preview does not know it. */
export interface Result extends Built {
  readonly state?: State;
}

/** @internal */
export interface Options extends Definition {
  readonly type: string;
  /** What `ignoreChanges` paths start with. */
  readonly ignorePrefix: string;
}

/** The one Pulumi resource behind `KubeObject`, `Manifests` and the typed resources. */
export abstract class ObjectSet extends pulumi.CustomResource {
  private readonly result: pulumi.Output<() => Result | undefined>;

  /** @internal */
  protected constructor(
    name: string,
    options: Options,
    { ignoreChanges = [], ...opts }: pulumi.CustomResourceOptions = {},
  ) {
    const type = resourceType(options.type);
    const settings = stackSettings();
    const resolver = new Resolver();
    const self: { resource?: ObjectSet & { __protect?: boolean } } = {};
    const building = peek(pulumi.createUrn(name, type, opts.parent)).then(({ inner: urn }) => {
      const surroundings = {
        urn: urn as string,
        stackName: [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/"),
        // Unlike `opts.protect`, this one includes what the resource inherits.
        protect: self.resource?.__protect === true,
        preview: pulumi.runtime.isDryRun(),
        stackSettings: settings,
        rules: [
          ...ignoreChangesRules(ignoreChanges, options.ignorePrefix),
          ...(opts.retainOnDelete ? [{ retain: true }] : []),
        ],
      };
      return build(options, surroundings, resolver);
    });
    const problem = building.then(
      () => undefined,
      (error: unknown) => (error instanceof UserError ? error.message : Promise.reject(error as Error)),
    );
    const built = building.catch(() => undefined);
    const inputs = built.then((result) => result && encodeProgram(result.program));

    const props = {
      __provider: PROVIDER_STUB,
      __program: inputs.then((encoded) => encoded?.__program ?? ""),
      __secrets: pulumi.secret(inputs.then((encoded) => encoded?.__secrets ?? "")),
      __state: undefined,
      __preview: pulumi.runtime.isDryRun(),
      __problem: problem,
      __after: built.then(() => resolver.dependencies),
    };
    super(type, name, props, {
      ...opts,
      additionalSecretOutputs: ["__secrets", ...(opts.additionalSecretOutputs ?? [])],
    });
    self.resource = this;

    const outputs = this as unknown as Record<keyof Outputs, pulumi.Output<string>>;
    const result = Promise.all([built, peek(outputs.__state), peek(outputs.__secrets)]).then(
      ([known, plain, secret]) => {
        const stored = typeof plain.inner === "string" && typeof secret.inner === "string";
        return (
          known && {
            ...known,
            state: stored
              ? decodeState({ __state: plain.inner as string, __secrets: secret.inner as string })
              : undefined,
          }
        );
      },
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
