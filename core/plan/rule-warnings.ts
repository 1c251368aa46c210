// Warns of a rule that is one slip away from applying. A rule that is merely idle is for `kubesteady rules` to show.
import { kindSpelledAs } from "../kinds/spellings";
import { groupBy } from "../model/group";
import type { KubeDocument, Ref } from "../model/object";
import { hasDrift, hasUndeclared, withNote } from "../model/plan";
import { anyKeyPattern } from "../rules/key-pattern";
import { nameGlob } from "../rules/name-glob";
import {
  hasField,
  managersOf,
  MatchCandidates,
  matchTest,
  metadataKeysOf,
  missedField,
  missedKey,
  missedManager,
} from "../rules/near-miss";
import type { NearMiss } from "../rules/near-miss";
import type { CompiledRule } from "../rules/rules";
import { isOneSlipFrom } from "../rules/typos";
import { Redactor } from "../secrets/redact";
import type { ObjectChange, Scope } from "./scope";

/** A rule's words are compared with this many objects of each kind, those that others have changed first. */
const SAMPLE = 5;

function warningOf(
  { settings }: Scope,
  { name, source, place }: CompiledRule,
  { part, written, meant }: NearMiss,
): string {
  const setting = place?.setting ?? "rules";
  const slip = settings.secretRules.includes(setting)
    ? `its ${part} nearly matches this object.`
    : `${part}: ${written} matches nothing. Did you mean ${meant}?`;
  const risk = source.retain ? " As it is written, it does not retain this object." : "";
  return `${setting === "rules" ? name : setting} may be misspelt: ${slip}${risk}`;
}

/** The stack's rules are for all of its resources, so a `match` may be for another's object. */
async function findMissedMatch({ stack }: Scope, { source: { match = {} } }: CompiledRule, among: MatchCandidates) {
  const miss = among.missedBy(match, isOneSlipFrom);
  const fits = matchTest(match);
  if (!miss || stack.declarations().some(({ ref }) => fits(ref))) return undefined;
  const resources = (await stack.inventory())?.resources ?? [];
  return resources.some(({ records }) => records.some(({ ref }) => fits(ref))) ? undefined : miss;
}

/** For an object that is about to be deleted: the `retain` rules that were probably meant to keep it. */
export async function misspeltRetain(scope: Scope, ref: Ref): Promise<string[]> {
  // A declared object that is replaced has had this warning already.
  if (scope.stack.declarationOf(ref)) return [];
  const retaining = scope.rules.written.filter(({ source }) => source.retain && !matchTest(source.match ?? {})(ref));
  const warnings = retaining.map(async (rule) => {
    const miss = await findMissedMatch(scope, rule, new MatchCandidates([ref]));
    return miss ? warningOf(scope, rule, miss) : [];
  });
  return (await Promise.all(warnings)).flat();
}

const isTouched = ({ plan }: ObjectChange) => hasDrift(plan) || hasUndeclared(plan);
const documentsOf = ({ target, live }: ObjectChange) => [target.normalized.manifest, ...(live ? [live] : [])];

type Finding = readonly [ObjectChange, NearMiss];

/** The objects that a `match` fits. Many rules may share one. */
class Matched {
  private readonly documents: KubeDocument[];
  private readonly managers: string[];
  private readonly sample: { readonly change: ObjectChange; readonly shown: KubeDocument[] }[];

  constructor(private readonly changes: readonly ObjectChange[]) {
    this.documents = changes.flatMap(documentsOf);
    this.managers = [...managersOf(this.documents)];
    this.sample = groupBy(changes, ({ target }) => target.ref.kind)
      .flatMap((ofKind) => ofKind.slice(0, SAMPLE))
      .map((change) => {
        // The keys of a map may be secret, and a warning would quote them.
        const redactor = new Redactor(change.target.ref, change.target.normalized.secrets);
        return { change, shown: documentsOf(change).map((document) => redactor.value([], document) as KubeDocument) };
      });
  }

  missedField(written: string): Finding | undefined {
    for (const { change, shown } of this.sample) {
      if (hasField(written, shown)) return undefined;
      const miss = missedField(written, shown, isOneSlipFrom);
      if (miss) return hasField(written, this.documents) ? undefined : [change, miss];
    }
    return undefined;
  }

  missedManager(written: string): Finding | undefined {
    const miss = !this.managers.some(nameGlob(written)) && missedManager(written, this.managers, isOneSlipFrom);
    const change = miss && this.changes.find((one) => [...managersOf(documentsOf(one))].some(nameGlob(miss.meant)));
    return change ? [change, miss] : undefined;
  }

  /** Only a key that the plan reports counts, since an idle pattern may well resemble a declared key. */
  missedKey(type: "annotations" | "labels", written: string): Finding | undefined {
    for (const { change, shown } of this.sample.filter(({ change }) => isTouched(change))) {
      const reported = [...change.plan.changes, ...change.plan.kept].filter(({ suggestion }) => suggestion);
      const keys = [...metadataKeysOf(shown)[type]].filter((key) => reported.some(({ path }) => path.includes(key)));
      const miss = missedKey(type, written, keys, isOneSlipFrom);
      if (!miss) continue;
      return [...metadataKeysOf(this.documents)[type]].some(anyKeyPattern([written])) ? undefined : [change, miss];
    }
    return undefined;
  }

  findings({ source: { fields = [], managers = [], annotations = [], labels = [] } }: CompiledRule): Finding[] {
    return [
      ...fields.map((written) => this.missedField(written)),
      ...managers.map((written) => this.missedManager(written)),
      ...annotations.map((written) => this.missedKey("annotations", written)),
      ...labels.map((written) => this.missedKey("labels", written)),
    ].filter((finding) => finding !== undefined);
  }
}

function matchFindings(rule: CompiledRule, miss: NearMiss | undefined, changes: readonly ObjectChange[]): Finding[] {
  const fits = matchTest({ ...rule.source.match, ...(miss && { [miss.part]: miss.meant }) });
  const change = miss && changes.find(({ target }) => fits(target.ref));
  if (!change) return [];
  // The program has warned of such a kind as `pvc` already.
  return miss.part === "kind" && kindSpelledAs(miss.written) && !isTouched(change) ? [] : [[change, miss]];
}

/** Puts one warning for each misspelt word on an object that its rule was probably meant for. */
export async function withRuleWarnings(scope: Scope, changes: ObjectChange[]): Promise<ObjectChange[]> {
  if (scope.rules.written.length === 0) return changes;
  const touchedFirst = [...changes.filter(isTouched), ...changes.filter((change) => !isTouched(change))];
  const candidates = new MatchCandidates(touchedFirst.map(({ target }) => target.ref));
  const notes = new Map<ObjectChange, string[]>();
  for (const { rules, items } of scope.rules.matchesAmong(touchedFirst, ({ target }) => target.ref)) {
    const matched = items.length > 0 ? new Matched(items) : undefined;
    for (const rule of rules) {
      for (const [change, miss] of matched?.findings(rule) ??
        matchFindings(rule, await findMissedMatch(scope, rule, candidates), touchedFirst)) {
        notes.set(change, [...(notes.get(change) ?? []), warningOf(scope, rule, miss)]);
      }
    }
  }
  return changes.map((change) => {
    const warnings = notes.get(change);
    return warnings ? { ...change, plan: withNote(change.plan, ...warnings) } : change;
  });
}
