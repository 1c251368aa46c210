import type { Ref } from "../model/object";
import type { Rule } from "../model/settings";

const PARTS = ["name", "namespace", "kind"] as const;
/** Up to this many rules are quicker to try than to look up. */
const FEW = 40;

/** Something that every object which matches has: how its name, namespace or kind starts or ends. */
function indexKey({ match }: Rule): string | undefined {
  for (const part of PARTS) {
    const glob = match?.[part] ?? "";
    const [start, end] = [/^[\w.:-]+/.exec(glob)?.[0], /[\w.:-]+$/.exec(glob)?.[0]];
    if (start) return `${part} starts ${start}`;
    if (end && !glob.startsWith("!")) return `${part} ends ${end}`;
  }
  return undefined;
}

function indexKeysOf(ref: Ref): string[] {
  return PARTS.flatMap((part) => {
    const text = ref[part] ?? "";
    const cuts = Array.from({ length: text.length }, (_, index) => index);
    return cuts.flatMap((at) => [`${part} starts ${text.slice(0, at + 1)}`, `${part} ends ${text.slice(at)}`]);
  });
}

/** Narrows a long list of rules down to those that may match an object, without trying every glob. */
export class RuleIndex<T extends { readonly source: Rule }> {
  /** Positions in `rules`. Those with no key may match anything. */
  private readonly positions = new Map<string | undefined, number[]>();

  constructor(private readonly rules: readonly T[]) {
    rules.forEach(({ source }, position) => {
      const key = indexKey(source);
      this.positions.set(key, [...(this.positions.get(key) ?? []), position]);
    });
  }

  /** In the order given, since the first or the last match wins. */
  candidates(ref: Ref): readonly T[] {
    if (this.rules.length <= FEW) return this.rules;
    return [undefined, ...indexKeysOf(ref)]
      .flatMap((key) => this.positions.get(key) ?? [])
      .sort((a, b) => a - b)
      .map((position) => this.rules[position]!);
  }
}
