// Describes each object of a chart by what the other renders show about it.
import { isCrd, isSecretKind } from "../../kinds/kinds";
import { valueAt } from "../../model/json";
import type { Json } from "../../model/json";
import { changedLeaves, isIdentity } from "../../model/leaves";
import { keyOf, refOf } from "../../model/object";
import { generatedIn, identityOf, pairUp, placeOf, variantsIn } from "./compare";
import type { Rendered } from "./output";
import type { Renders } from "./renders";
import type { ChartRender } from "./saved-render";
import {
  doubtfulFields,
  mapsWithSecretKeys,
  refuseSecretInKeys,
  refuseSecretInName,
  refuseSecretKeysInNames,
  secretCollections,
  secretFields,
} from "./secrecy";

type Part = ChartRender["parts"][number];

export interface ChartFacts {
  readonly secretTexts: string[];
  /** The keys whose values the templates generate on the spot. */
  readonly standalone: Set<string>;
  /** The keys of the objects that `lookup` found. */
  readonly lookedUp?: Set<string>;
}

export function toParts(renders: Renders, { secretTexts, standalone, lookedUp }: ChartFacts): Part[] {
  const { objects } = renders;
  const predictable = pairUp(objects, renders.predictable);
  const [offline, dummies, dummyKeys, nextRevision] = [
    renders.offline,
    renders.dummy,
    renders.dummyKeys,
    renders.nextRevision,
  ].map((others) => others && pairUp(objects, others));
  refuseSecretKeysInNames(renders.dummyKeys?.map(({ manifest }) => manifest) ?? []);
  const predictedName = (object: Rendered) => (predictable.get(object) ?? object.manifest).metadata.name;
  const randomNames = new Set<Json | undefined>(
    objects
      .filter((object) => predictedName(object) !== object.manifest.metadata.name)
      .map(({ manifest }) => manifest.metadata.name),
  );

  const counts = new Map<string, number>();
  return objects.map((object): Part => {
    const { manifest, role } = object;
    const dummy = dummies?.get(object);
    const hasRandomName = randomNames.has(manifest.metadata.name);
    if (dummies && !hasRandomName) refuseSecretInName(manifest, dummy, secretTexts);
    const generated = generatedIn(manifest, predictable.get(object)).map((variant) =>
      standalone.has(`${variant.pointer.at(-1)}`) ? { ...variant, standalone: true } : variant,
    );
    // Nothing tells a random password from a random label, so all that is generated counts as secret, but for names.
    const secrets = [
      ...(dummies ? secretFields(manifest, dummy) : generated.map(({ pointer }) => pointer)),
      ...mapsWithSecretKeys(manifest, dummy),
      ...(dummy && renders.dummyLacksSecrets ? doubtfulFields(manifest, dummy, secretTexts) : []),
      ...secretCollections(manifest, dummyKeys?.get(object)),
    ].filter((pointer) => !isIdentity(pointer) && !randomNames.has(valueAt(manifest, pointer)));
    // A file in crds/ is no template, so it holds no secret.
    const isStatic = role === "crd";
    if (dummies && !isStatic)
      refuseSecretInKeys(manifest, renders.dummyLacksSecrets ? undefined : dummy, secrets, secretTexts);

    const name = hasRandomName ? placeOf(object) : identityOf(object);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    const alone = offline?.get(object);
    const differences = offline && variantsIn(manifest, alone);
    const differsBeyondGenerated =
      differences?.length !== generated.length || changedLeaves(alone, manifest).length !== generated.length;
    const nextName = nextRevision?.get(object)?.metadata.name;
    const variants = {
      generated,
      offline: differences,
      offlineManifest: differsBeyondGenerated ? alone : undefined,
      onlineManifest: differsBeyondGenerated && alone ? manifest : undefined,
      lookedUp: lookedUp?.has(keyOf(refOf(manifest))) || undefined,
      namedByRevision: (nextName !== undefined && nextName !== predictedName(object)) || undefined,
    };
    return {
      origin: `helm ${object.file}`,
      manifest,
      secrets: secrets.length > 0 && !isStatic ? secrets : undefined,
      sensitive: isSecretKind(manifest) || undefined,
      keep: isCrd(manifest) ? isStatic : undefined,
      rendering: { id: count > 1 ? `${name} ${count}` : name, role, variants },
    };
  });
}

/** What `helm install --create-namespace` makes. Like a CRD of crds/, it comes first, is never deleted, and may exist. */
export function namespacePart(name: string): Part {
  const metadata = { name, labels: { name }, annotations: { "helm.sh/resource-policy": "keep" } };
  return {
    origin: "helm.createNamespace",
    manifest: { apiVersion: "v1", kind: "Namespace", metadata },
    keep: true,
    rendering: { id: "createNamespace", role: "object", variants: {} },
  };
}
