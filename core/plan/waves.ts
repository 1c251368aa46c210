// Puts the operations on a set's objects in order.
import { compileWaitFor } from "../kinds/await-annotations";
import { isCrd, Rank, rankOf } from "../kinds/kinds";
import { describeFailure } from "../kube/write";
import type { ChangeSet, Operation, WaitOperation } from "../model/change-set";
import { groupBy } from "../model/group";
import { skipsAwait } from "../model/pulumi-kubernetes";
import type { KubeDocument, Ref } from "../model/object";
import type { RuleSet } from "../rules/rules";
import { waitOperation } from "./object/operations";
import { plansOf } from "./scope";
import type { ObjectChange, Scope } from "./scope";

/** Groups items by a number, the lowest first. */
export function inOrderOf<T>(items: readonly T[], position: (item: T) => number): T[][] {
  return groupBy(items, (item) => String(position(item))).sort((a, b) => position(a[0]) - position(b[0]));
}

/** Unless a rule says otherwise, Namespaces and CRDs are in the first wave, whichever that is. */
export function waveOf(rules: RuleSet, ref: Ref, first = Number.MIN_SAFE_INTEGER): number {
  return rules.for(ref).option("wave") ?? (rankOf(ref) === Rank.foundation ? first : 0);
}

/** A rule outranks the object's annotation, which outranks the setting. */
export function decideWait(rule: boolean | undefined, setting: boolean, object: KubeDocument | undefined): boolean {
  return rule ?? (setting && !(object && skipsAwait(object)));
}

/** Namespaces and CRDs come before every stage that a source asks for, and admission webhooks after. */
function stageOf({ target }: ObjectChange): number {
  const rank = rankOf(target.ref);
  if (rank === Rank.foundation) return Number.MIN_SAFE_INTEGER;
  return rank === Rank.admission ? Number.MAX_SAFE_INTEGER : (target.desired.stage ?? 0);
}

/** Everyone's first operation, then everyone's second, and so on. */
export function sideBySide(changes: readonly ObjectChange[]): Operation[][] {
  const longest = changes.reduce((most, { operations }) => Math.max(most, operations.length), 0);
  return Array.from({ length: longest }, (_, step) => changes.flatMap(({ operations }) => operations[step] ?? []));
}

/** Whether the object has yet to be seen ready. */
function isUnsettled({ target: { record }, plan, recordDraft }: ObjectChange): boolean {
  return recordDraft !== undefined && (plan.action !== "none" || !record || record.pending === true);
}

const isDefinition = ({ target }: ObjectChange) => isCrd(target.ref);

const readiness = (scope: Scope, changes: readonly ObjectChange[]) =>
  changes.filter(isUnsettled).map(({ target, plan }) => waitOperation(scope, target, plan, "ready"));

function writesOf(scope: Scope, changes: readonly ObjectChange[]): Operation[][] {
  const groups = inOrderOf(changes, stageOf)
    .flatMap((stage) => inOrderOf(stage, ({ target }) => rankOf(target.ref)))
    .flatMap((rank) => inOrderOf(rank, ({ turn = 0 }) => turn));
  // CRDs are awaited at once, even with `wait: false`, since their objects cannot be applied before that.
  return groups.flatMap((group) => [...sideBySide(group), readiness(scope, group.filter(isDefinition))]);
}

/** The rest is awaited after all the writes: a Job may need a webhook that comes last, and a claim its first consumer. */
export function readinessOperations(
  scope: Scope,
  changes: readonly ObjectChange[],
  gatesNext = false,
): WaitOperation[] {
  const awaited = changes.filter((change) => {
    if (!isUnsettled(change) || isDefinition(change)) return false;
    const rule = scope.rules.for(change.target.ref).option("wait");
    return decideWait(rule, scope.settings.wait || gatesNext, change.recordDraft?.declared);
  });
  return readiness(scope, awaited);
}

function ruleWavesOf({ rules }: Scope, changes: readonly ObjectChange[]): ObjectChange[][] {
  const active = changes.filter((change) => change.operations.length > 0 || isUnsettled(change));
  const first = active.reduce((least, { target }) => Math.min(least, waveOf(rules, target.ref, 0)), 0);
  return inOrderOf(active, ({ target }) => waveOf(rules, target.ref, first));
}

/** CRDs, and then the last wave first, with no wait between them: what fails in a later wave may be broken by an earlier one. */
export function writesInReverse(scope: Scope, changes: readonly ObjectChange[]): Operation[][] {
  const waves = ruleWavesOf(
    scope,
    changes.filter((change) => !isDefinition(change)),
  ).reverse();
  return [changes.filter(isDefinition), ...waves].flatMap((wave) => writesOf(scope, wave));
}

/** A malformed `pulumi.com/waitFor` is better found before the write than after it. */
function waitProblems(scope: Scope, operation: Operation): string[] {
  try {
    if (operation.verb === "wait" && operation.criteria?.waitFor) compileWaitFor(operation.criteria.waitFor);
    return [];
  } catch (error) {
    return [describeFailure(operation, error, (text) => scope.stack.mask(text, operation.key))];
  }
}

export function toChangeSet(scope: Scope, changes: readonly ObjectChange[]): ChangeSet {
  const ruleWaves = ruleWavesOf(scope, changes);
  const waves = ruleWaves
    .flatMap((wave, index) => [
      ...writesOf(scope, wave),
      readinessOperations(scope, wave, index < ruleWaves.length - 1),
    ])
    .filter((wave) => wave.length > 0);
  return {
    waves,
    plans: changes.flatMap(plansOf),
    problems: [
      ...changes.flatMap(({ problem }) => problem ?? []),
      ...waves.flat().flatMap((operation) => waitProblems(scope, operation)),
    ],
  };
}
