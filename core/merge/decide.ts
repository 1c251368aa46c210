// The table "What happens to a field" in docs/rules.md, for a value that is not looked into any further.
import { isBookkeeping, isCollection } from "../kinds/fields";
import { sameQuantity, shrinksStorage } from "../kinds/quantity";
import { equal, isEmptyContainer } from "../model/json";
import type { Json } from "../model/json";
import { isRestartMark } from "../model/marks";
import { formatPath, isPath, metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { CompiledRule } from "../rules/rules";
import type { Reason } from "./findings";
import { holdsHotfix, isHotfix } from "./hotfix";
import { listOf } from "./lists";
import { descend } from "./position";
import { isRespelled } from "./respelled";
import type { Context } from "./context";
import type { Merged, Position, Versions } from "./position";

const BEFORE_FIRST_APPLY = "before-first-apply";

const isBlank = (value: Json | undefined) => value === "" || isEmptyContainer(value);

/** Whether the server would store `desired` as `live`. */
function meansTheSame({ schema }: Context, path: Path, desired: Json | undefined, live: Json | undefined): boolean {
  if (equal(desired, live)) return true;
  if (!schema.builtin) return false;
  if (live !== undefined) return sameQuantity(path, desired, live);
  if (desired === "") return !isCollection(path.slice(0, -1)) || path.length <= 1;
  return isBlank(desired) && (Array.isArray(desired) || isCollection(path));
}

/**
 * For a value that needs no change. Where a webhook rewrote it, the stored form is sent: given the declared one again,
 * the webhook might answer differently, as when a tag has moved to another digest.
 */
function leaveAsStored({ desired, live }: Versions): Merged {
  const rewritable = (value: Json | undefined) =>
    (typeof value === "string" || Array.isArray(value)) && !isBlank(value);
  return { declared: desired, body: rewritable(desired) && rewritable(live) ? live : desired, after: live };
}

/** For a declared value that stays as someone else set it. With no rule, it is reported. */
function yieldToCluster(context: Context, versions: Versions, position: Position, rule?: CompiledRule): Merged {
  const { findings, noLastApplied } = context;
  const { desired, observed, live } = versions;
  findings.retain(position, live, rule);
  findings.leaveUnobserved(position, noLastApplied ? desired : observed);
  return { declared: desired, body: live, after: live };
}

export function decideDeclared(context: Context, versions: Versions, position: Position): Merged {
  const { rules, schema, findings, noLastApplied, pinnedImages } = context;
  const { desired, last, observed, live } = versions;
  const { path, owners } = position;
  const changedInCluster = !equal(live, observed);
  const changedInProgram = !equal(desired, last);
  if ((!changedInProgram || noLastApplied) && !equal(desired, live) && isRespelled(schema, path, desired, live)) {
    return { declared: desired, body: live, after: live };
  }
  if (!changedInProgram && !changedInCluster) return leaveAsStored(versions);
  if (pinnedImages.length > 0 && pinnedImages.includes(formatPath(path))) return leaveAsStored(versions);
  if (meansTheSame(context, path, desired, live)) return { declared: desired, body: desired, after: live };

  // With no earlier up to compare with, a value that only we own must have changed in the program.
  const theirs =
    noLastApplied && live !== undefined && (!owners.ours || owners.others().length > 0 || rules.createOnly(path));
  // An empty value is a slot for a controller to fill, as with an aggregated role's `rules: []`.
  const meant = !isBlank(desired) || metadataKey(path) !== undefined || path[0] === "data";
  const rule = rules.find(path, meant, findings.managersAt(position));
  if (rule && (!changedInProgram || theirs)) return yieldToCluster(context, versions, position, rule);

  if (schema.builtin && changedInCluster && shrinksStorage(path, desired, live)) {
    if (!rule) findings.notes.push(`${formatPath(path)} was enlarged in the cluster and cannot shrink, so it is kept.`);
    return yieldToCluster(context, versions, position, rule);
  }
  // As when a release is reverted. The rest of it has to land, and no data may go for a smaller number.
  if (schema.cannotShrink(path, desired, live)) {
    findings.notes.push(
      `It keeps its size of ${live}, since a claim cannot shrink to ${desired}. For a smaller one, declare a new claim and copy the data.`,
    );
    return { declared: desired, body: live, after: live };
  }

  const wasDeclared = last !== undefined && !isBlank(last);
  // Growing storage further undoes nothing of what was done to it in the cluster.
  const grows = schema.builtin && shrinksStorage(path, live, desired);
  const drifted = !changedInProgram || (!grows && isHotfix(context, versions, position, meant && wasDeclared));
  const notIgnoredBy = drifted
    ? rules.findAll(path, false, findings.managersAt(position)).find(({ place }) => place)
    : undefined;
  findings.change(position, { cause: drifted ? "drift" : "program", foreign: changedInCluster, notIgnoredBy });
  return { declared: desired, body: desired, after: changedInProgram ? desired : observed };
}

export function remove(
  { findings }: Context,
  { observed, live }: Versions,
  position: Position,
  why: Pick<Reason, "cause" | "undeclared" | "dropped">,
): Merged {
  // Leaving a value out of an apply removes it only if that apply is its one owner.
  const { owners, inAtomicValue } = position;
  if (!inAtomicValue && (owners.insideAtomic || !owners.onlyApplied)) findings.needsPatch = true;
  findings.change(position, { ...why, foreign: !equal(live, observed) });
  return {};
}

/** Leaves an undeclared value alone. One that only we own has to be sent again, or the apply would delete it. */
function keep({ live }: Versions, { inAtomicValue, owners }: Position, onlyDefaults = false): Merged {
  const onlyOurs = !inAtomicValue && !owners.insideAtomic && owners.itself().onlyApplied;
  return { after: live, body: onlyOurs ? live : undefined, onlyDefaults };
}

/** Keeps someone else's value, and tells of it. */
function retain({ findings, rules }: Context, versions: Versions, position: Position, rule?: CompiledRule): Merged {
  if (rule || rules.undeclared !== "keep") findings.retain(position, versions.live, rule);
  if (position.inAtomicValue) {
    // An apply would replace the whole atomic value, this part included.
    findings.needsPatch = true;
    findings.leaveUnobserved(position, undefined);
  }
  return keep(versions, position);
}

/** For a value that the program declared, and no longer does. */
export function decideDropped(context: Context, versions: Versions, position: Position): Merged {
  const { rules, schema, findings } = context;
  const { path } = position;
  const live = versions.live as Json;
  // Dropping the count hands it to an autoscaler. An apply would scale to 1.
  if (schema.isReplicaCount(path)) return { after: live, body: live };
  const rule = wasRewritten(context, versions, position) && rules.find(path, false, findings.managersAt(position));
  if (rule) return retain(context, versions, position, rule);
  // `serviceAccount` has a default only while its synonym is declared.
  const comesBack = schema.isDefault(path, live) && !(schema.builtin && path.at(-1) === "serviceAccount");
  // An empty list with keys has no owner, so no apply removes it, kubectl's included.
  const ownerless = schema.isVerbatim(path) && equal(live, []) && context.hasManagedFields && position.owners.unowned;
  if (comesBack || ownerless) return { after: live, onlyDefaults: true };
  return removeDropped(context, versions, position);
}

export function removeDropped(context: Context, versions: Versions, position: Position): Merged {
  const cause = holdsHotfix(context, versions, position) ? "drift" : "program";
  return remove(context, versions, position, { cause, dropped: true });
}

function wasRewritten({ noLastApplied }: Context, { last, observed, live }: Versions, { owners }: Position): boolean {
  const hasOtherOwners = owners.others().length > 0;
  if (last === undefined || noLastApplied) return hasOtherOwners;
  // A map or a list also differs from its record by the server's defaults in it.
  return !equal(live, observed) && (typeof live !== "object" || hasOtherOwners);
}

/** The rule that covers an undeclared item of a list without keys. */
export function ruleForItem({ rules, findings }: Context, list: Position, item: Json, index: number) {
  const position = descend(list, { id: `${index}`, index, item }, false);
  return rules.find(position.path, false, findings.managersAt(position));
}

function ruleForEveryItem(context: Context, list: Position, items: Json[]): CompiledRule | undefined {
  const found = items.map((item, index) => ruleForItem(context, list, item, index));
  return found.includes(undefined) ? undefined : found[0];
}

/**
 * In a NetworkPolicy's rules `{}` means "everything", so one that someone adds to a declared list counts. In a custom
 * resource only a whole item does, since operators write empty fields back all the time.
 */
function isMeaningfulEmpty(
  { schema, noLastApplied }: Context,
  live: Json,
  { path, owners, inAtomicList }: Position,
): boolean {
  const isItem = typeof path.at(-1) === "object";
  const addedByOthers = inAtomicList && !noLastApplied && owners.others().length > 0;
  return addedByOthers && !Array.isArray(live) && (isItem || schema.builtin);
}

/** For a value that the program does not declare, and did not at the last up. */
export function decideUndeclared(context: Context, versions: Versions, position: Position): Merged {
  const { rules, schema, findings, noLastApplied, hasManagedFields } = context;
  const { path, owners, inAtomicList } = position;
  const live = versions.live as Json;
  const saysNothing = isEmptyContainer(live) && !isMeaningfulEmpty(context, live, position);
  if (equal(live, versions.observed) || saysNothing) return keep(versions, position, true);

  const key = metadataKey(path);
  if (isRestartMark(key?.key)) return keep(versions, position);
  // Ours, though the record does not know it: from a run that was killed, or from the resource it was moved from.
  if (!owners.insideAtomic && owners.itself().ours) return decideDropped(context, versions, position);

  const managers = findings.managersAt(position);
  // The first apply to an object without `managedFields` gives all that was there to this manager, whoever wrote it.
  const authorUnknown = owners.unowned ? !hasManagedFields : managers.join() === BEFORE_FIRST_APPLY;
  // A scale to 0 leaves the count with no owner, though it is no default.
  const isStopped = live === 0 && schema.builtin && schema.isReplicaCount(path);
  const fromServer = !inAtomicList && !isStopped && (authorUnknown ? !key : owners.unowned);
  if (fromServer || schema.isUnremarkable(path, live)) return { after: live, onlyDefaults: true };
  if (isBookkeeping(path, schema.builtin)) return { after: live };

  const rule = rules.find(path, false, managers) ?? ruleForEveryItem(context, position, listOf(live));
  if (rule) return retain(context, versions, position, rule);
  if (inAtomicList && !key) {
    const drifted = !noLastApplied || isHotfix(context, versions, position, false);
    return remove(context, versions, position, { cause: drifted ? "drift" : "program" });
  }
  // There is no count to go back to, and the default of 1 could be an outage.
  const reverted = managers.some(rules.reverts) && !isPath(path, "spec", "replicas");
  if (reverted || (key && rules.undeclared === "remove")) {
    return remove(context, versions, position, { cause: "drift", undeclared: !inAtomicList });
  }
  return retain(context, versions, position);
}
