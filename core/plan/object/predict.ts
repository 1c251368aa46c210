// What an object will be after an up, for a program that makes other things from it.
import type { Cluster } from "../../kube/cluster";
import { isApiError } from "../../kube/errors";
import { Draft } from "../../merge/draft";
import { normalize, withoutCopies } from "../../merge/normalize";
import { UNKNOWN } from "../../model/json";
import { isHeld, marksOf, withMarks } from "../../model/marks";
import type { Marks } from "../../model/marks";
import { refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { Desired } from "../../model/program";
import type { Effective } from "../../rules/combine-settings";
import { RuleSet } from "../../rules/rules";

const REVISION = "deployment.kubernetes.io/revision";

interface Destination {
  readonly settings: Effective;
  /** The namespace of an object that names none. */
  namespace(): string;
}

async function askServer(
  cluster: Cluster,
  desired: Desired,
  owner: string,
  destination: Destination,
): Promise<KubeDocument | undefined> {
  const resource = await cluster.discovery.find(desired.manifest);
  if (!resource) return undefined;
  const namespace = resource.namespaced ? desired.manifest.metadata.namespace || destination.namespace() : undefined;
  const normalized = normalize(desired, namespace);
  const { manifest } = normalized;
  const live = await cluster.get({ ...manifest, namespace, name: manifest.metadata.name });
  if (!live || marksOf(live).owner !== owner || isHeld(live)) return undefined;
  const marks = marksOf(live) as Marks;
  const rules = new RuleSet(destination.settings).for(refOf(live));
  // The merge knows all but the defaults of what is new.
  const merged = () => {
    const { expected } = new Draft(normalized, undefined, live, rules);
    const { labels, annotations, ...fromServer } = live.metadata;
    const metadata = { ...fromServer, ...expected.metadata, generation: UNKNOWN as unknown as number };
    return withMarks({ ...expected, metadata }, marks);
  };
  if (rules.option("dryRun") === false) return merged();
  return cluster.apply(withMarks(manifest, marks), true).catch((error: unknown) => {
    // A preview in CI may only read.
    if (!isApiError(error) || !error.denied) throw error;
    return merged();
  });
}

/**
 * The object without its status. Undefined if it is not this owner's to update. What only the real write settles is
 * `UNKNOWN`, which, unlike an unknown Output, lets `apply` run on the rest.
 */
export async function predictUpdate(
  cluster: Cluster,
  desired: Desired,
  owner: string,
  destination: Destination,
): Promise<KubeDocument | undefined> {
  const result = await askServer(cluster, desired, owner, destination);
  if (!result) return undefined;
  const { status, ...object } = withoutCopies(result);
  const { annotations } = object.metadata;
  const revised = annotations?.[REVISION] === undefined ? annotations : { ...annotations, [REVISION]: UNKNOWN };
  return { ...object, metadata: { ...object.metadata, annotations: revised, resourceVersion: UNKNOWN } };
}
