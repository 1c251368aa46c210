import type { Ref } from "../model/object";
import type { Rule } from "../model/settings";

const PARTS = ["name", "namespace", "kind"] as const;

/** The text that whatever matches this glob must start with. */
const literalPrefix = (glob = "") => /^[\w.:-]*/.exec(glob)![0];

/** Narrows a long list of rules down to those that may match an object, by how their `match` globs begin. */
export class RuleIndex<T extends { readonly source: Rule }> {
  /** Positions in `rules`. */
  private readonly everywhere: number[] = [];
  private readonly byPrefix = new Map<string, number[]>();

  constructor(private readonly rules: readonly T[]) {
    rules.forEach(({ source: { match } }, position) => {
      const part = PARTS.find((name) => literalPrefix(match?.[name]) !== "");
      if (!part) return void this.everywhere.push(position);
      const key = `${part} ${literalPrefix(match?.[part])}`;
      this.byPrefix.set(key, [...(this.byPrefix.get(key) ?? []), position]);
    });
  }

  /** In the order given, since the first or the last match wins. */
  candidates(ref: Ref): T[] {
    const positions = [...this.everywhere];
    for (const part of PARTS) {
      const text = ref[part] ?? "";
      for (let length = 1; length <= text.length; length++) {
        positions.push(...(this.byPrefix.get(`${part} ${text.slice(0, length)}`) ?? []));
      }
    }
    return positions.sort((a, b) => a - b).map((position) => this.rules[position]!);
  }
}
