// Tells which items of two lists without keys are the same item, by how much they have in common.
import { groupBy } from "../model/group";
import { isContainer, isEmptyContainer } from "../model/json";
import type { Json } from "../model/json";
import type { Path } from "../model/path";

/** An item's values, each with its place in the item. */
export type Traits = ReadonlySet<string>;

/** `path` is the item's own. Values at the paths that are `ignored` say nothing about which item it is. */
export function traitsOf(item: Json, path: Path = [], ignored?: (path: Path) => boolean): Traits {
  const traits = new Set<string>();
  function visit(value: Json | undefined, at: Path, place: string): void {
    if (!isContainer(value) || isEmptyContainer(value)) {
      if (value !== undefined && !ignored?.(at)) traits.add(`${place}=${JSON.stringify(value)}`);
    } else if (Array.isArray(value)) {
      value.forEach((inner, index) => visit(inner, [...at, { id: `${index}`, index, item: inner }], `${place}[]`));
    } else {
      for (const [key, inner] of Object.entries(value)) visit(inner, [...at, key], `${place}.${key}`);
    }
  }
  visit(item, path, "");
  return traits;
}

/** A shared name or host says more than a shared port or flag. */
const weightOf = (trait: string) => (/^[^=]*(\.(id|key)|[Nn]ame|[Hh]ost)s?(\[\])?=/.test(trait) ? 3 : 1);

/** Beyond this many pairs of items that differ, only their positions count. */
const MAX_COMPARISONS = 250_000;

/**
 * For each item of `next`, the index of the item of `old` that it most likely is, or -1.
 * With `byPosition`, lists of one length also pair unlike items that stand at the same index.
 */
export function pairBySimilarity(next: readonly Traits[], old: readonly Traits[], byPosition = true): number[] {
  const described = (traits: Traits, index: number) => ({ index, traits, text: [...traits].sort().join("\n") });
  type Item = ReturnType<typeof described>;
  const [items, oldItems] = [next.map(described), old.map(described)];
  const pairs = next.map(() => -1);
  const free = new Set(oldItems);
  const unpaired = () => items.filter(({ index }) => pairs[index] === -1);
  function pair({ index }: Item, other: Item | undefined): void {
    if (other && pairs[index] === -1 && free.delete(other)) pairs[index] = other.index;
  }

  for (const item of items) if (item.text === oldItems[item.index]?.text) pair(item, oldItems[item.index]);
  const moved = new Map(groupBy([...free], ({ text }) => text).map((alike) => [alike[0].text, alike]));
  for (const item of unpaired()) pair(item, moved.get(item.text)?.shift());

  if (unpaired().length * free.size <= MAX_COMPARISONS) {
    const candidates = unpaired().flatMap((item) =>
      [...free].map((other) => {
        const shared = [...item.traits].reduce(
          (sum, trait) => sum + (other.traits.has(trait) ? weightOf(trait) : 0),
          0,
        );
        return { item, other, shared, distance: Math.abs(item.index - other.index) };
      }),
    );
    candidates.sort((a, b) => b.shared - a.shared || a.distance - b.distance);
    for (const { item, other, shared } of candidates) if (shared > 0) pair(item, other);
  }
  if (byPosition && next.length === old.length) for (const item of unpaired()) pair(item, oldItems[item.index]);
  return pairs;
}

export function pairItems(next: readonly Json[], old: readonly Json[]): number[] {
  const traits = (list: readonly Json[]) => list.map((item) => traitsOf(item));
  return pairBySimilarity(traits(next), traits(old));
}
