// Puts each object and hook of a release beside its previous version, for its generated values to be kept.
import { UserError } from "../../model/errors";
import type { Pointer } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import type { Hook, Release } from "../../model/release";
import type { RenderedObject } from "../generated/candidate";
import type { Scope } from "../../plan/scope";
import { hasPast, chartObjectId, readLive } from "./history";
import type { ChartObject, ReleasePast } from "./history";
import { findRandomlyNamed } from "./random-names";

/** An object or a hook. */
type Part = Pick<Hook, "id" | "manifest">;

const covers = (target: string, { kind, metadata }: KubeDocument, pointer: Pointer) =>
  [`${kind}/${metadata.name}`, `${kind}/${metadata.name}/${pointer.at(-1)}`].includes(target);

/** The entries of `helm.regenerate` that have a new value. */
function targetsToRegenerate(
  { name, regenerate = {}, variants }: Release,
  parts: readonly Part[],
  { stored, records }: ReleasePast,
): string[] {
  // Where the record of what was asked for is lost, as in a rename, an entry may be years old.
  const predatesEntries = records.size > 0 && [...records.values()].every(({ applied }) => !applied.chart);
  const isNew = (target: string) => (stored ? regenerate[target] !== stored.regenerate?.[target] : predatesEntries);
  const targets = Object.keys(regenerate).filter(isNew);

  const isGenerated = (target: string) =>
    parts.some(({ id, manifest }) => variants[id]?.generated?.some(({ pointer }) => covers(target, manifest, pointer)));
  const idle = targets.find((target) => !isGenerated(target));
  if (!idle) return targets;
  throw new UserError(
    `helm.regenerate: the release ${name} generates nothing in ${idle}. Check the name. If the chart keeps that value through lookup, give a new one in its values.`,
  );
}

/** By id. */
export async function candidatesOf(
  scope: Scope,
  release: Release,
  objects: readonly ChartObject[],
  history: ReleasePast,
): Promise<Map<string, RenderedObject>> {
  const { stored, records, hookRecords } = history;
  const parts: Part[] = [
    ...objects.map((object) => ({ id: chartObjectId(object), manifest: object.manifest })),
    ...release.hooks,
  ];
  const targets = targetsToRegenerate(release, parts, history);
  const lastApplied = ({ id }: Part) =>
    (records.get(id) ?? hookRecords.get(id))?.applied.declared ??
    stored?.hooks.find((hook) => hook.id === id)?.manifest;
  const takesOverOnGuess = release.denied !== undefined && !hasPast(history);
  // A release that stays as it is gets its live values later, from what the plan reads anyway.
  const mayChange = !stored || stored.pending !== undefined || stored.digest !== release.digest || targets.length > 0;
  const needsLive = (part: Part) =>
    lastApplied(part) ? mayChange && release.variants[part.id] : release.variants[part.id] || takesOverOnGuess;
  // Its name may be generated too.
  const asLastNamed = (part: Part) => ({ id: part.id, manifest: lastApplied(part) ?? part.manifest });
  const [lives, randomlyNamed] = await Promise.all([
    readLive(scope, parts.filter(needsLive).map(asLastNamed)),
    findRandomlyNamed(
      scope,
      release,
      parts.filter((part) => !lastApplied(part)),
      {
        taken: parts.map((part) => asLastNamed(part).manifest),
        mayBeHelms: !hasPast(history),
      },
    ),
  ]);
  // With no record of what was asked for, no entry is new, and any can say that the user knows of a field.
  const named = stored ? targets : Object.keys(release.regenerate ?? {});

  return new Map(
    parts.map((part): [string, RenderedObject] => {
      const { id, manifest } = part;
      const mayBeEdited = release.variants[id] ?? release.denied;
      const regenerates = (pointer: Pointer) => targets.some((target) => covers(target, manifest, pointer));
      const live = lives.get(id) ?? randomlyNamed.get(id);
      const candidate = {
        manifest: mayBeEdited ? structuredClone(manifest) : manifest,
        variants: release.variants[id] ?? {},
        previous: lastApplied(part) ?? live,
        live,
        previousVariants: stored?.variants[id],
        isNamed: (pointer: Pointer) => named.some((target) => covers(target, manifest, pointer)),
        regenerates: targets.length > 0 ? regenerates : undefined,
      };
      return [id, candidate];
    }),
  );
}
