import { isBuiltin, isCrd, looksNamespaced } from "../kinds/kinds";
import { throwIfAny } from "../model/errors";
import { dig } from "../model/json";
import { resourceName } from "../model/legacy";
import { describeRef, groupKind, keyOf, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Desired, Program } from "../model/program";
import type { ObjectRecord } from "../model/state";
import { normalize } from "../merge/normalize";
import type { Scope, Target } from "./scope";

export function definedKind(crd: KubeDocument): string {
  return `${dig(crd, "spec", "names", "kind")}.${dig(crd, "spec", "group")}`;
}

/** A generated name is generated once: the one in the state wins, whatever the resource is called by now. */
function withStableName(desired: Desired, records: readonly ObjectRecord[]): Desired {
  const { manifest, autonamed } = desired;
  const earlier = autonamed && records.find(({ ref, dropped }) => !dropped && groupKind(ref) === groupKind(manifest));
  return earlier
    ? { ...desired, manifest: { ...manifest, metadata: { ...manifest.metadata, name: earlier.ref.name } } }
    : desired;
}

/** Gives each declared object its full identity, and claims it for this resource. */
export async function resolveTargets(
  { session, rules }: Scope,
  program: Program,
  defaultNamespace: string,
  records: readonly ObjectRecord[],
): Promise<Target[]> {
  for (const { manifest } of program.objects.filter((object) => isCrd(object.manifest))) {
    session?.site.definitions.set(definedKind(manifest), {
      namespaced: dig(manifest, "spec", "scope") !== "Cluster",
      changing: false,
    });
  }
  const typeOf = ({ apiVersion, kind }: KubeDocument) => `${apiVersion} ${kind}`;
  const samples = new Map(program.objects.map(({ manifest }) => [typeOf(manifest), manifest]));
  const resources = new Map(
    await Promise.all(
      [...samples].map(async ([type, sample]) => [type, await session?.cluster.discovery.find(sample)] as const),
    ),
  );
  const recorded = new Map(records.map((record) => [keyOf(record.ref), record]));
  const recordedScopes = new Map(records.map(({ ref }) => [groupKind(ref), ref.namespace !== undefined]));

  const problems: string[] = [];
  const targets = new Map<string, Target>();
  for (const object of program.objects) {
    const desired = withStableName(object, records);
    const { manifest, secrets, ...rest } = desired;
    const resource = resources.get(typeOf(manifest));
    const type = groupKind(manifest);
    const namespaced =
      resource?.namespaced ??
      session?.site.definitions.get(type)?.namespaced ??
      recordedScopes.get(type) ??
      looksNamespaced(manifest);
    const normalized = normalize(desired, namespaced ? manifest.metadata.namespace || defaultNamespace : undefined);
    const ref = refOf(normalized.manifest);
    const key = keyOf(ref);

    const claimant = session?.site.claims.get(key) ?? { urn: program.urn, rules };
    if (targets.has(key)) {
      const places = [targets.get(key)!.desired.origin, desired.origin].filter(Boolean).join(" and ");
      problems.push(`${describeRef(ref)} is declared twice${places && `, at ${places}`}. Remove one of them.`);
    } else if (claimant.urn !== program.urn) {
      const names = [claimant.urn, program.urn].map((urn) => `"${resourceName(urn)}"`).join(" and ");
      problems.push(`${describeRef(ref)} is declared twice, by the resources ${names}. Remove it from one of them.`);
    } else if (session && !resource && isBuiltin(manifest)) {
      problems.push(
        `${describeRef(ref)}: the cluster does not serve ${ref.kind} in ${ref.apiVersion}. Check kind and apiVersion against \`kubectl api-resources\`.`,
      );
    }
    session?.site.claims.set(key, claimant);
    targets.set(key, {
      key,
      ref,
      desired: rest,
      normalized,
      unserved: session && !resource,
      record: recorded.get(key),
    });
  }
  throwIfAny(problems);
  return [...targets.values()];
}
