// `kubesteady explain`. Every verdict here is read off a plan, so that the two cannot disagree.
import type { Mask } from "../merge/mask";
import { UserError } from "../model/errors";
import type { ExplainedValue, Explanation } from "../model/inspection";
import { describeRef, keyOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { formatPath, metadataKey } from "../model/path";
import { hasDrift } from "../model/plan";
import type { Change, Kept, ObjectPlan } from "../model/plan";
import { draftFor } from "../plan/object/draft-for";
import { changesConfig, ReloadTracker } from "../plan/restarts/reloads";
import type { OnlineScope } from "../plan/scope";
import { covers, parseFieldPattern } from "../rules/field-pattern";
import { missedField } from "../rules/near-miss";
import { isCloseTo, nearest } from "../rules/typos";
import { placesForKey, placesForPath, withAdditions } from "./addition";
import { maskOf, originByName, originOf, pendingChanges } from "./deployed";
import type { Deployed, Inspected, RuleSources } from "./deployed";
import { flatten, isWithin, managersAt, valueTree } from "./values";
import type { Value } from "./values";

export interface Question {
  /** An annotation, a label, a key of `data`, an environment variable or a field's path. Without it, every key and every difference. */
  readonly key?: string;
  /** Who is to write a value that is not there yet, or change one that is. */
  readonly manager?: string;
}

interface Subject extends Omit<Deployed, "objects">, Inspected, Question {
  readonly scope: OnlineScope;
  readonly live: KubeDocument;
  readonly mask: Mask;
}

const SOMEONE = "someone";
const ORDER: ExplainedValue["status"][] = ["drifted", "pending", "undeclared", "ignored", "declared"];

const stopsUp = ({ settings }: OnlineScope, plan: ObjectPlan) =>
  settings.onDrift === "fail" && !plan.held && hasDrift(plan);

/** Not every change of an object that rolls is a cause of that. */
function rolloutFor(plan: ObjectPlan, change: Change): ObjectPlan["rollout"] {
  if (changesConfig({ ...plan, changes: [change] }))
    return (plan.restarts ?? plan.restartingReaders) ? true : plan.rollout;
  const byController = plan.rollout === "unknown" && !plan.changes.some(({ rollout }) => rollout);
  return change.rollout || plan.action === "replace" || byController ? plan.rollout : false;
}

function ofChange(subject: Subject, plan: ObjectPlan, change: Change): ExplainedValue {
  const { path, before, after, manager, time, undeclared, notIgnoredBy, suggestion } = change;
  const write = after === undefined ? "remove" : "revert";
  const up = plan.held ? "keep" : stopsUp(subject.scope, plan) && !undeclared ? "stop" : write;
  return {
    path,
    value: before,
    status: undeclared ? "undeclared" : "drifted",
    manager,
    time,
    notIgnoredBy: notIgnoredBy === undefined ? undefined : originByName(subject, notIgnoredBy),
    up,
    deployed: after,
    rollout: up === write && rolloutFor(plan, change),
    suggestion,
  };
}

function ofKept(subject: Subject, { path, value, manager, time, rule, suggestion }: Kept): ExplainedValue {
  const common = { path, value, manager, time, up: "keep", rollout: false } as const;
  return rule === undefined
    ? { ...common, status: "undeclared", reported: true, suggestion }
    : { ...common, status: "ignored", rule: originByName(subject, rule) };
}

function ofPending({ path, before, after }: Change): ExplainedValue {
  return { path, value: before, status: "pending", up: "keep", deployed: after, rollout: false };
}

/** For a value of which the plan says nothing, and which therefore stays. */
function ofUnmentioned(subject: Subject, value: Value): ExplainedValue {
  const { path, live, isDeclared, owners } = value;
  const managers = isDeclared ? [subject.manager ?? SOMEONE] : managersAt(value);
  const rule = subject.rules.for(subject.target.ref).find(path, isDeclared, managers);
  return {
    path: formatPath(subject.mask.path(path)),
    value: subject.mask.liveValue(path, live),
    status: isDeclared ? "declared" : rule ? "ignored" : "undeclared",
    rule: rule && originOf(subject, rule),
    ...(owners.writer ?? owners.others()[0]),
    up: "keep",
    rollout: false,
  };
}

/** `whole` adds what the plan says of other values than these. */
function explainValues(subject: Subject, plan: ObjectPlan, values: readonly Value[], whole: boolean): ExplainedValue[] {
  const planned = [
    ...plan.changes.map((change) => ofChange(subject, plan, change)),
    ...pendingChanges(subject.rules, subject).map(ofPending),
    ...plan.kept.map((kept) => ofKept(subject, kept)),
  ];
  const asked = values.map((value) => ofUnmentioned(subject, value));
  const overlap = (a: ExplainedValue) => (b: ExplainedValue) => isWithin(a.path, b.path) || isWithin(b.path, a.path);
  return [
    ...planned.filter((entry) => whole || asked.some(overlap(entry))),
    ...asked.filter((entry) => !planned.some(overlap(entry))),
  ].sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status));
}

/** The annotation, label, entry of `data` or environment variable that a value is, or is a part of. */
function entryKeyOf({ path }: Value): string | undefined {
  if (path.length === 2 && path[0] === "data") return `${path[1] as string}`;
  const item = path.includes("env") ? path[path.indexOf("env") + 1] : undefined;
  const variable = typeof item === "object" && path.at(-1) !== "name" ? item.key?.name : undefined;
  return metadataKey(path)?.key ?? (typeof variable === "string" ? variable : undefined);
}

/** kubectl's JSONPath starts with a dot, and a Secret's `stringData` is stored as `data`. */
const asRuleField = (key: string) => key.replace(/^\./, "").replace(/^stringData\b/, "data");

/** A path starts with one of the object's own fields. Anything else is a key, dots and all. */
function pathIn({ children }: Value, asked: string) {
  const key = asRuleField(asked);
  const start = /^\w+(?=$|[.[])/.exec(key)?.[0];
  const isPath = !/^[^[]*\//.test(key) && (start === "spec" || children.some(({ path }) => path[0] === start));
  try {
    return isPath ? parseFieldPattern(key) : undefined;
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${key} ${error.message}.`) : error;
  }
}

/** Plans the object as it would be once someone has added the key. */
async function explainAbsent(subject: Subject, root: Value, key: string): Promise<ExplainedValue[]> {
  const { scope, target, live, plan, manager = SOMEONE } = subject;
  const pattern = pathIn(root, key);
  const additions = pattern ? placesForPath(root, pattern) : placesForKey(live, root, key);
  if (additions.length === 0) {
    throw new UserError(
      `${describeRef(target.ref)} has nothing at ${key}. To ask about a new field, give its whole path, with no wildcard.`,
    );
  }
  const changed = withAdditions(live, root, additions, manager);
  const paths = additions.map(({ parent, rest }) => formatPath([...parent.path, ...rest]));
  const added = flatten(valueTree(changed, target.normalized.manifest)).filter(({ path }) =>
    paths.includes(formatPath(path)),
  );
  // A Patch leaves alone whatever it does not set.
  const next = plan.patch
    ? plan
    : (
        await draftFor(scope.session.cluster, scope.rules, target.normalized, changed, target.record?.applied)
      ).describe();
  return explainValues(subject, { ...next, held: plan.held }, added, false).map((entry) => ({
    ...entry,
    value: undefined,
    manager: subject.manager,
    time: undefined,
    hypothetical: true,
  }));
}

async function answer(subject: Subject): Promise<Pick<Explanation, "values" | "similarKey">> {
  const { key, plan, live, target, mask } = subject;
  const root = valueTree(live, target.normalized.manifest);
  const leaves = flatten(root).filter(({ children }) => children.length === 0);
  if (key === undefined) {
    const keys = leaves.filter(({ path }) => metadataKey(path));
    return { values: explainValues(subject, plan, keys, true) };
  }
  const named = leaves.filter((value) => entryKeyOf(value) === key);
  const pattern = named.length > 0 ? undefined : pathIn(root, key);
  const found = pattern ? leaves.filter(({ path }) => covers(pattern, path)) : named;
  if (found.length > 0) return { values: explainValues(subject, plan, found, false) };
  const values = await explainAbsent(subject, root, key);
  if (pattern) {
    const shown = mask.liveValue([], live) as KubeDocument;
    return { values, similarKey: missedField(asRuleField(key), [shown], isCloseTo)?.meant };
  }
  const keys = leaves.flatMap((value) => entryKeyOf({ ...value, path: mask.path(value.path) }) ?? []);
  return { values, similarKey: nearest(key, keys)[0] };
}

/** Putting a ConfigMap back may restart pods too. */
async function withReloads(scope: OnlineScope, { target, plan, live }: Inspected): Promise<ObjectPlan> {
  const full = { ...target, key: keyOf(target.ref), desired: { manifest: target.normalized.manifest } };
  const changes = [{ target: full, plan, live, operations: [] }];
  const changeSet = { plans: [plan], waves: [], problems: [] };
  const planned = await new ReloadTracker().addTo({ scope, changes, changeSet, changed: false });
  return planned.changeSet.plans[0] ?? plan;
}

export async function explain(
  scope: OnlineScope,
  sources: RuleSources,
  object: Inspected,
  question: Question,
): Promise<Explanation> {
  const { live } = object;
  const { rules } = scope;
  const plan = await withReloads(scope, object);
  const { changes, kept, ...outline } = plan;
  const found =
    live && !plan.missing
      ? await answer({ ...object, ...question, scope, rules, sources, plan, live, mask: maskOf(rules, object) })
      : { values: [] };
  return {
    ...outline,
    resource: sources.resource,
    ...(stopsUp(scope, plan) && { stopsUp: true }),
    ...found,
  };
}
