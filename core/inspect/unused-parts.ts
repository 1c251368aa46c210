// Which words and patterns of a rule match nothing, and what they were probably meant to be.
import { groupBy } from "../model/group";
import type { UnusedPart } from "../model/inspection";
import type { KubeDocument } from "../model/object";
import { anyKeyPattern } from "../rules/key-pattern";
import { nameGlob } from "../rules/name-glob";
import { hasField, managersOf, metadataKeysOf, missedField, missedKey, missedManager } from "../rules/near-miss";
import { compileRule } from "../rules/rules";
import type { Rule } from "../model/settings";
import { isCloseTo } from "../rules/typos";
import { Redactor } from "../secrets/redact";
import type { Inspected } from "./deployed";
import type { Hit } from "./rule-hits";

/** A path is corrected by this many objects of each kind. */
const SAMPLE = 20;

/** The objects that a `match` fits. Many rules may share one. */
export class MatchedObjects {
  private cached?: {
    documents: KubeDocument[];
    keys: ReturnType<typeof metadataKeysOf>;
    declaredKeys: ReturnType<typeof metadataKeysOf>;
  };

  constructor(readonly objects: readonly Inspected[]) {}

  /** The keys of a map may be secret, and a near miss would quote them. */
  private get shown() {
    if (this.cached) return this.cached;
    const masked = (pick: (object: Inspected) => KubeDocument | undefined) =>
      this.objects.map((object) => {
        const { ref, normalized } = object.target;
        return new Redactor(ref, normalized.secrets).value([], pick(object) ?? normalized.manifest) as KubeDocument;
      });
    const documents = masked(({ live }) => live);
    const declaredKeys = metadataKeysOf(masked(() => undefined));
    return (this.cached = { documents, keys: metadataKeysOf(documents), declaredKeys });
  }

  unusedParts(rule: Rule, hits: readonly Hit[]): UnusedPart[] {
    const isUnused = (part: "fields" | "annotations" | "labels") => (written: string) => {
      const { selects } = compileRule(written, { in: rule.in, [part]: [written] });
      return !hits.some(({ path }) => path && selects(path));
    };
    const keys = (part: "annotations" | "labels") =>
      (rule[part] ?? []).filter(isUnused(part)).flatMap((written) => this.unusedKey(part, written, rule));
    return [
      ...keys("annotations"),
      ...keys("labels"),
      ...(rule.fields ?? []).filter(isUnused("fields")).flatMap((written) => this.unusedField(written)),
      ...(rule.managers ?? [])
        .filter((written) => !hits.some(({ managers }) => managers.some(nameGlob(written))))
        .map((written) => this.unusedManager(written)),
    ];
  }

  private unusedKey(part: "annotations" | "labels", written: string, rule: Rule): UnusedPart[] {
    const { keys, declaredKeys } = this.shown;
    const test = anyKeyPattern([written]);
    const declaredKey = rule.undeclaredOnly ? [...declaredKeys[part]].find(test) : undefined;
    if (declaredKey !== undefined) return [{ part, written, declaredKey }];
    // The key is there, so it is the rule's managers that do not fit.
    if (rule.managers && [...keys[part]].some(test)) return [];
    const other = part === "labels" ? "annotations" : "labels";
    const otherKey = [...keys[other]].find(test);
    if (otherKey !== undefined && ![...keys[part]].some(test)) return [{ part, written, otherKey }];
    return [missedKey(part, written, keys[part], isCloseTo) ?? { part, written }];
  }

  private unusedField(written: string): UnusedPart[] {
    const { documents } = this.shown;
    if (hasField(written, documents)) return [];
    const sample = groupBy(documents, ({ kind }) => kind).flatMap((ofKind) => ofKind.slice(0, SAMPLE));
    return [missedField(written, sample, isCloseTo) ?? { part: "fields", written }];
  }

  private unusedManager(written: string): UnusedPart {
    const managers = [...managersOf(this.shown.documents)];
    const miss = managers.some(nameGlob(written)) ? undefined : missedManager(written, managers, isCloseTo);
    return miss ?? { part: "managers", written };
  }
}
