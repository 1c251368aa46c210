// Gives each declared object its full identity.
import { definedKind, isBuiltin, isCrd, looksNamespaced } from "../kinds/kinds";
import { normalize } from "../merge/normalize";
import { throwIfAny } from "../model/errors";
import { dig } from "../model/json";
import { describeRef, groupKind, keyOf, refOf } from "../model/object";
import type { KubeDocument, Type } from "../model/object";
import type { Desired } from "../model/program";
import type { ObjectRecord } from "../model/state";
import { servedKinds } from "./read";
import type { KindDefinition, Scope, Target } from "./scope";

export function definitionIn(crd: KubeDocument, changing: boolean): [string, KindDefinition] {
  return [definedKind(crd), { namespaced: dig(crd, "spec", "scope") !== "Cluster", changing }];
}

/** A generated name is generated once: the one in the state wins, whatever the resource is called by now. */
function withStableName(desired: Desired, records: readonly ObjectRecord[]): Desired {
  const { manifest, autonamed } = desired;
  const earlier = autonamed && records.find(({ ref, dropped }) => !dropped && groupKind(ref) === groupKind(manifest));
  return earlier
    ? { ...desired, manifest: { ...manifest, metadata: { ...manifest.metadata, name: earlier.ref.name } } }
    : desired;
}

export async function resolveTargets(
  { session, stack }: Scope,
  objects: readonly Desired[],
  defaultNamespace: string,
  records: readonly ObjectRecord[],
): Promise<Target[]> {
  const manifests = objects.map(({ manifest }) => manifest);
  const served = await servedKinds(session, manifests);
  const definedHere = new Map(manifests.filter(isCrd).map((crd) => definitionIn(crd, false)));
  const recordedScopes = new Map(records.map(({ ref }) => [groupKind(ref), ref.namespace !== undefined]));
  const isNamespaced = (type: Type) =>
    served(type)?.namespaced ??
    (definedHere.get(groupKind(type)) ?? stack.definitionOf(groupKind(type)))?.namespaced ??
    recordedScopes.get(groupKind(type)) ??
    looksNamespaced(type);
  const recorded = new Map(records.map((record) => [keyOf(record.ref), record]));

  const problems: string[] = [];
  const targets = new Map<string, Target>();
  for (const object of objects) {
    const desired = withStableName(object, records);
    const { manifest } = desired;
    const namespace = isNamespaced(manifest) ? manifest.metadata.namespace || defaultNamespace : undefined;
    const spelled = normalize(desired, namespace);
    const normalized = { ...spelled, secrets: desired.recordedSecrets ?? spelled.secrets };
    const ref = refOf(normalized.manifest);
    const key = keyOf(ref);
    const unserved = session && !served(manifest);
    const earlier = targets.get(key);
    if (earlier) {
      const places = [earlier.desired.origin, desired.origin].filter(Boolean).join(" and ");
      problems.push(`${describeRef(ref)} is declared twice${places && `, at ${places}`}. Remove one of them.`);
    } else if (unserved && isBuiltin(manifest)) {
      problems.push(
        `${describeRef(ref)}: the cluster does not serve ${ref.kind} in ${ref.apiVersion}. Check kind and apiVersion against \`kubectl api-resources\`.`,
      );
    }
    targets.set(key, { key, ref, desired, normalized, unserved, record: recorded.get(key) });
  }
  throwIfAny(problems);
  return [...targets.values()];
}
