// What differs between two renders of a chart.
import { valueAt } from "../../model/json";
import type { Json, Pointer } from "../../model/json";
import { keyOf, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import type { Variant } from "../../model/release";
import { canonicalJson, changedLeaves } from "../../model/leaves";
import type { Rendered } from "./output";

export const identityOf = ({ role, manifest }: Rendered) =>
  `${role === "hook" ? "hook " : ""}${keyOf(refOf(manifest))}`;
export const placeOf = ({ file, manifest }: Rendered) => `${file} ${manifest.kind}`;

/** Each object's counterpart in another render: the one of its name, or else the next one from its template. */
export function pairUp(objects: readonly Rendered[], others: readonly Rendered[]): Map<Rendered, KubeDocument> {
  const pairs = new Map<Rendered, KubeDocument>();
  const taken = new Set<Rendered>();
  for (const describe of [identityOf, placeOf]) {
    const free = new Map<string, Rendered[]>();
    for (const other of others.filter((candidate) => !taken.has(candidate))) {
      free.set(describe(other), [...(free.get(describe(other)) ?? []), other]);
    }
    for (const object of objects.filter((candidate) => !pairs.has(candidate))) {
      const other = free.get(describe(object))?.shift();
      if (!other) continue;
      pairs.set(object, other.manifest);
      taken.add(other);
    }
  }
  return pairs;
}

export function variantsIn(manifest: KubeDocument, other: KubeDocument | undefined): Variant[] {
  if (!other) return [{ pointer: [] }];
  return changedLeaves(manifest, other).map(({ pointer }) => ({ pointer, other: valueAt(other, pointer) }));
}

function sortedParts(value: Json | undefined): string | undefined {
  if (Array.isArray(value)) return value.map(canonicalJson).sort().join();
  return typeof value === "string"
    ? value
        .split(/[^\w.-]+/)
        .sort()
        .join()
    : undefined;
}

/** Helm's `keys` and `values` come in any order. What is only shuffled is the user's own, and a change to it must land. */
function isShuffled(manifest: Json, predictable: Json, pointer: Pointer): boolean {
  return pointer.some((_, depth) => {
    const [mine, other] = [manifest, predictable].map((root) =>
      sortedParts(valueAt(root, pointer.slice(0, depth + 1))),
    );
    return mine !== undefined && mine === other;
  });
}

/** The fields that differ in a second render with the same inputs. */
export function generatedIn(manifest: KubeDocument, predictable: KubeDocument | undefined): Variant[] {
  return predictable
    ? variantsIn(manifest, predictable).filter(({ pointer }) => !isShuffled(manifest, predictable, pointer))
    : [];
}
