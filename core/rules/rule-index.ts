// Finds the rules for an object and a field without trying them all: a large stack has thousands of each.
import { groupBy } from "../model/group";
import type { Ref } from "../model/object";
import type { Path } from "../model/path";
import type { Rule, RuleMatch } from "../model/settings";
import type { Test } from "./key-pattern";
import { nameGlob } from "./name-glob";

export interface IndexedRule {
  readonly source: Rule;
  /** Its place among all the rules, since the first or the last match wins. */
  readonly order: number;
  /** Whether it selects this path for some items of the lists in it. */
  maySelect(path: Path): boolean;
}

/** Up to this many rules are quicker to try than to look up. */
const FEW = 16;

export function remember<Key, Value>(answers: Map<Key, Value>, key: Key, workOut: () => Value): Value {
  let answer = answers.get(key);
  if (answer === undefined) answers.set(key, (answer = workOut()));
  return answer;
}

/** The rules that have the same `match`, in order. */
export class RuleGroup<T extends IndexedRule> {
  private readonly byPath = new Map<string, T[]>();
  private readonly bySetting = new Map<keyof Rule, T[]>();

  constructor(readonly rules: readonly T[]) {}

  /** All that select this path, and perhaps others. */
  candidates(path: Path): readonly T[] {
    if (this.rules.length <= FEW) return this.rules;
    const key = JSON.stringify(path.map((step) => (typeof step === "string" ? step : 0)));
    return remember(this.byPath, key, () => this.rules.filter((rule) => rule.maySelect(path)));
  }

  lastWith(setting: keyof Rule): T | undefined {
    const rules = () => this.rules.filter(({ source }) => source[setting] !== undefined);
    return remember(this.bySetting, setting, rules).at(-1);
  }
}

type Entry<T extends IndexedRule> = Record<keyof RuleMatch, Test> & { readonly group: RuleGroup<T> };

const testFor = (pattern: string | undefined): Test => (pattern === undefined ? () => true : nameGlob(pattern));

export class RuleIndex<T extends IndexedRule> {
  private readonly entries: Entry<T>[];
  private readonly byTypeAndNamespace = new Map<string, Entry<T>[]>();
  private readonly byObject = new Map<string, RuleGroup<T>[]>();

  constructor(rules: readonly T[]) {
    this.entries = groupBy(rules, ({ source }) => JSON.stringify(source.match ?? {})).map((alike) => {
      const { apiVersion, kind, namespace, name } = alike[0]?.source.match ?? {};
      return {
        apiVersion: testFor(apiVersion),
        kind: testFor(kind),
        namespace: testFor(namespace),
        name: testFor(name),
        group: new RuleGroup(alike),
      };
    });
  }

  get groups(): RuleGroup<T>[] {
    return this.entries.map(({ group }) => group);
  }

  /** The groups whose `match` fits this object. */
  groupsFor({ apiVersion, kind, namespace = "", name = "" }: Ref): RuleGroup<T>[] {
    const place = `${apiVersion} ${kind} ${namespace}`;
    const entries = remember(this.byTypeAndNamespace, place, () =>
      this.entries.filter((entry) => entry.kind(kind) && entry.apiVersion(apiVersion) && entry.namespace(namespace)),
    );
    return remember(this.byObject, `${place} ${name}`, () =>
      entries.filter((entry) => entry.name(name)).map(({ group }) => group),
    );
  }
}
