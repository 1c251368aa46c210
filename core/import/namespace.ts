// Turns what is live in a namespace into the files of a program that adopts it.
import * as path from "node:path";
import { Graph } from "../graph/graph";
import type { ObjectName } from "../inspect/object-name";
import { deployerOf, isBuiltin, isSecretKind } from "../kinds/kinds";
import type { Cluster } from "../kube/cluster";
import { catchApiError } from "../kube/errors";
import { openApiOf } from "../kube/openapi";
import { heldReplicasAmong } from "../kube/replica-holders";
import { CONTROLLER_RULES } from "../rules/builtin";
import { UserError } from "../model/errors";
import { groupBy } from "../model/group";
import type { IgnoredKeys, LeftOut, NamespaceImport } from "../model/import";
import { groupKind, groupOf, refOf } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import type { MetadataKey } from "../model/path";
import { combine } from "../rules/combine-settings";
import { exactKeyPattern } from "../rules/key-pattern";
import { RuleSet } from "../rules/rules";
import { printYaml } from "../sources/yaml";
import { fileNamer } from "./files";
import type { OutputFile } from "./files";
import { isPatched, omissionOf } from "./left-out";
import { manifestOf } from "./manifest";
import { clusterScopedNeeds, POINTING_INWARDS } from "./needs";
import { listAll, matchingNames, matchingSelector, readKinds } from "./read";

export interface ImportRequest {
  readonly namespace: string;
  /** The folder for the files. */
  readonly out: string;
  readonly selector?: string;
  readonly names?: readonly ObjectName[];
  readonly withSecrets?: boolean;
}

async function readWanted(cluster: Cluster, { namespace, selector, names = [], withSecrets }: ImportRequest) {
  const { kinds, unread } = await readKinds(cluster);
  const listing = await listAll(cluster, kinds, { namespace, withSecrets });
  if (listing.objects.length === 0) {
    const exists = await catchApiError(cluster.get({ apiVersion: "v1", kind: "Namespace", name: namespace }));
    if (!exists) throw new UserError(`The namespace ${namespace} does not exist. Check -n, and kubectl's context.`);
    if (listing.unread.length === kinds.length)
      throw new UserError(
        `These credentials may list nothing in the namespace ${namespace}. Bind the role view there.`,
      );
  }

  const { objects, named } =
    names.length > 0
      ? await matchingNames(cluster, listing, { kinds, names, namespace })
      : { objects: listing.objects, named: new Set() };
  const wanted = selector === undefined ? objects : await matchingSelector(cluster, objects, selector);
  return { kinds, all: listing.objects, wanted, named, unread: [...listing.unread, ...unread] };
}

function ignoredKeys(stamps: readonly MetadataKey[]): IgnoredKeys {
  const patterns = (type: MetadataKey["type"]) => {
    const keys = new Set(stamps.filter((stamp) => stamp.type === type).map(({ key }) => key));
    return keys.size > 0 ? [...keys].sort().map(exactKeyPattern) : undefined;
  };
  return { ignoreAnnotations: patterns("annotations"), ignoreLabels: patterns("labels") };
}

/** Reads only. The caller writes the files. */
export async function importNamespace(
  cluster: Cluster,
  request: ImportRequest,
): Promise<{ result: NamespaceImport; files: OutputFile[] }> {
  const { namespace, out, withSecrets = false } = request;
  const [{ kinds, all, wanted, named, unread }, pointing] = await Promise.all([
    readWanted(cluster, request),
    listAll(cluster, POINTING_INWARDS, {}),
  ]);

  const graph = new Graph(all);
  const imported: KubeDocument[] = [];
  const leftOut: LeftOut[] = [];
  for (const object of wanted) {
    const omission = omissionOf(object, graph, { named: named.has(object), withSecrets });
    if (omission) leftOut.push({ ...refOf(object), ...omission });
    else imported.push(object);
  }

  const rules = new RuleSet(combine());
  const isAutoscaled = heldReplicasAmong(all);
  const writeKind = async (objects: [KubeDocument, ...KubeDocument[]]) => {
    const openApi = isBuiltin(objects[0]) ? undefined : await openApiOf(cluster, objects[0]);
    return objects.map((live) => {
      const ownRules = rules.for(refOf(live), isAutoscaled(live) ? CONTROLLER_RULES.replicas : undefined);
      return { live, ...manifestOf(live, ownRules, openApi) };
    });
  };
  const nameFile = fileNamer();
  const written = (await Promise.all(groupBy(imported, groupKind).map(writeKind)))
    .flat()
    .map((one) => ({ ...one, file: path.join(out, nameFile(refOf(one.live))) }));

  const plurals = new Map(kinds.map((kind) => [groupKind(kind), kind.plural]));
  const definitionOf = (type: Type) =>
    isBuiltin(type) ? undefined : `${plurals.get(groupKind(type))}.${groupOf(type.apiVersion)}`;
  return {
    files: written.map(({ file, live, manifest }) => ({
      file,
      text: printYaml(manifest),
      secret: isSecretKind(live) || isPatched(live),
    })),
    result: {
      namespace,
      args: { files: out, adopt: true, ...ignoredKeys(written.flatMap(({ stamps }) => stamps)) },
      objects: written.map(({ live, file }) => ({ ...refOf(live), file, deployer: deployerOf(live) })),
      leftOut: [...leftOut, ...clusterScopedNeeds(imported, { pointing: pointing.objects, definitionOf })],
      unread: [...unread, ...pointing.unread],
    },
  };
}
