import * as pulumi from "@pulumi/pulumi";
import { isSecretKind } from "../core/kinds";
import { about } from "../core/kube";
import type { Cluster } from "../core/kube";
import { forProgram } from "../core/merge";
import { describeRef, UserError } from "../core/model";
import type { KubeDocument, Ref } from "../core/model";
import { RuleSet } from "../core/rules";
import type { LiveObject, OpenOutput, SettingsArgs } from "./args";
import { mockRead } from "./mocks";
import { providerSettings, urnsOf } from "./provider";
import { Resolver } from "./resolver";
import { secretOutputFields } from "./secrets";
import { Destination, ownSettings, stackSettings, toRunError, underProvider } from "./settings";

export interface GetObjectArgs extends SettingsArgs {
  readonly apiVersion: pulumi.Input<string>;
  readonly kind: pulumi.Input<string>;
  readonly name: pulumi.Input<string>;
  /**
   * Leave out the annotations, labels and fields that rules ignore.
   * @default false
   */
  readonly applyRules?: pulumi.Input<boolean>;
}

export interface GetObjectOptions {
  /** Read only after these are applied. */
  readonly dependsOn?: pulumi.ResourceOptions["dependsOn"] | ReadonlyArray<pulumi.Resource>;
  /** Read with this Provider's settings. */
  readonly provider?: pulumi.ProviderResource;
  /** Read with the settings of the Provider that a child of this resource would get. */
  readonly parent?: pulumi.Resource;
}

async function readLive(
  cluster: Cluster,
  destination: Destination,
  wanted: Ref,
): Promise<[Ref, KubeDocument | undefined]> {
  const resource = await cluster.discovery.findAnyVersion(wanted);
  const ref = { ...wanted, namespace: resource?.namespaced === false ? undefined : destination.namespace() };
  return [ref, await cluster.get(ref).catch((error: unknown) => Promise.reject(about(ref, error)))];
}

async function read(args: GetObjectArgs, opts: GetObjectOptions, resolver: Resolver): Promise<unknown> {
  const destination = new Destination(
    ...underProvider(
      stackSettings(),
      await providerSettings({ provider: opts.provider, parent: opts.parent }, resolver),
      await ownSettings(args, ["apiVersion", "kind", "name", "applyRules"], resolver),
    ),
  );
  const { apiVersion, kind, name, applyRules } = args;
  const after = urnsOf(opts.dependsOn as pulumi.ResourceOptions["dependsOn"]);
  const { value } = await resolver.resolve({ apiVersion, kind, name, applyRules, after }, "getObject");
  const wanted = value as unknown as Ref & { applyRules?: boolean };
  if (resolver.sawUnknown) return pulumi.unknown;
  const absent = (["apiVersion", "kind", "name"] as const).find(
    (key) => typeof wanted[key] !== "string" || !wanted[key],
  );
  if (absent) throw new UserError(`getObject needs ${absent}. Add it.`);

  // All is known by now, so only Pulumi's mocks have no cluster.
  const cluster = destination.cluster();
  const [ref, found] = cluster
    ? await readLive(cluster, destination, wanted)
    : [wanted, await mockRead(wanted, destination.namespace())];
  // What it depends on may be about to create it.
  if (!found && pulumi.runtime.isDryRun() && resolver.dependencies.length > 0) return pulumi.unknown;
  if (!found)
    throw new UserError(
      `getObject: ${describeRef(ref)} does not exist. Check the name, or pass the resource that creates it as dependsOn.`,
    );

  const object = forProgram(found, wanted.applyRules ? new RuleSet(destination.settings).for(ref) : undefined);
  // It is one output for the whole object, so a doubt would make all that is read from other stacks secret.
  const hasSecret = isSecretKind(object) || (await secretOutputFields(object, { inDoubt: false })).length > 0;
  delete object.metadata.managedFields;
  return hasSecret ? pulumi.secret(object) : object;
}

/** Reads a live object, at every preview and up. A Secret comes back secret. */
export function getObject(args: GetObjectArgs, opts: GetObjectOptions = {}): OpenOutput<LiveObject> {
  const resolver = new Resolver();
  const result = read(args, opts, resolver).then(
    (object) => pulumi.unsecret(pulumi.all(resolver.dependencies)).apply(() => object),
    (error: unknown) => Promise.reject(toRunError(error) as Error),
  );
  return pulumi.output(result) as OpenOutput<LiveObject>;
}
