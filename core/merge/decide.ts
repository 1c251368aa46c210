// The table of semantics in docs/rules.md, for a value that is not looked into any further.
import { isDefault } from "../kinds/defaults";
import { isBookkeeping, isCollection } from "../kinds/fields";
import { sameQuantity } from "../kinds/quantity";
import { equal, isEmptyContainer } from "../model/json";
import type { Json } from "../model/json";
import { isPath, metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { ObjectRules } from "../rules/rules";
import type { Findings, Merged, Position, Versions } from "./findings";

export interface Context {
  readonly rules: ObjectRules;
  readonly findings: Findings;
  readonly builtin: boolean;
  /** Nothing is known of an earlier up: the object is being adopted, or its record cannot be read. */
  readonly noLastApplied: boolean;
  /** The object has `managedFields`, so a value that nobody owns came from the server or its webhooks. */
  readonly hasManagedFields: boolean;
}

const isBlank = (value: Json | undefined) => value === "" || isEmptyContainer(value);

/** Whether the server would store `desired` as `live`. */
function meansTheSame({ builtin }: Context, path: Path, desired: Json | undefined, live: Json | undefined): boolean {
  if (equal(desired, live)) return true;
  if (!builtin) return false;
  if (live !== undefined) return sameQuantity(path, desired, live);
  if (desired === "") return !isCollection(path.slice(0, -1)) || path.length <= 1;
  return isBlank(desired) && (Array.isArray(desired) || isCollection(path));
}

export function decideDeclared(
  context: Context,
  { desired, last, observed, live }: Versions,
  position: Position,
): Merged {
  const { rules, findings, noLastApplied } = context;
  const { path, owners } = position;
  const edited = !equal(live, observed);
  const changed = !equal(desired, last);
  if ((!changed && !edited) || meansTheSame(context, path, desired, live)) {
    return { declared: desired, body: desired, after: live };
  }

  // With no earlier up to compare with, a value that only we own must have changed in the program.
  const theirs =
    noLastApplied && live !== undefined && (!owners.ours || owners.others().length > 0 || rules.createOnly(path));
  // An empty value is a slot for a controller to fill, as with an aggregated role's `rules: []`.
  const meant = !isBlank(desired) || metadataKey(path) !== undefined || path[0] === "data";
  const rule = !changed || theirs ? rules.find(path, meant, findings.managersAt(position)) : undefined;
  if (rule) {
    findings.retain(position, live, rule);
    findings.leaveUnobserved(position, noLastApplied ? desired : observed);
    return { declared: desired, body: live, after: live };
  }
  findings.change(position, { cause: changed ? "program" : "drift", foreign: edited });
  return { declared: desired, body: desired, after: changed ? desired : observed };
}

export function remove(
  { findings }: Context,
  { last, observed, live }: Versions,
  position: Position,
  cause: "program" | "drift",
): Merged {
  if (!position.inAtomicValue && (position.owners.insideAtomic || !position.owners.onlyApplied))
    findings.needsPatch = true;
  const undeclared = cause === "drift" && last === undefined && !position.inAtomicList;
  findings.change(position, { cause, foreign: !equal(live, observed), undeclared, removal: true });
  return {};
}

/** Leaves a value alone. One that only we own has to be sent again, or the apply would delete it. */
function keep({ live }: Versions, { inAtomicValue, owners }: Position, onlyDefaults = false): Merged {
  return {
    after: live,
    body: !inAtomicValue && !owners.insideAtomic && owners.itself().onlyApplied ? live : undefined,
    onlyDefaults,
  };
}

/** For a value that the program declared, and no longer does. */
export function decideDropped(context: Context, versions: Versions, position: Position): Merged {
  const { rules, findings, builtin, noLastApplied } = context;
  const { path, owners } = position;
  const live = versions.live!;
  // Dropping the count hands it to an autoscaler. An apply would scale to 1.
  if (isPath(path, "spec", "replicas")) return { after: live, body: live };
  const rewritten =
    versions.last === undefined || noLastApplied ? owners.others().length > 0 : wasRewritten(versions, position);
  const rule = rewritten ? rules.find(path, false, findings.managersAt(position)) : undefined;
  if (rule) return retain(context, versions, position, rule);
  if (builtin && isDefault(path, live) && path.at(-1) !== "serviceAccount") return { after: live, onlyDefaults: true };
  return remove(context, versions, position, "program");
}

/** The server's defaults inside a dropped value are nobody's writing. */
function wasRewritten({ live, observed }: Versions, { owners }: Position): boolean {
  return !equal(live, observed) && (typeof live !== "object" || owners.others().length > 0);
}

function retain(
  { findings }: Context,
  versions: Versions,
  position: Position,
  rule?: ReturnType<ObjectRules["find"]>,
  report = true,
): Merged {
  if (report) findings.retain(position, versions.live, rule);
  if (position.inAtomicValue) {
    findings.needsPatch = true;
    findings.leaveUnobserved(position, undefined);
  }
  return keep(versions, position);
}

/** For a value that the program does not declare, and did not at the last up. */
export function decideUndeclared(context: Context, versions: Versions, position: Position): Merged {
  const { rules, findings, builtin, noLastApplied, hasManagedFields } = context;
  const { path, owners } = position;
  const live = versions.live!;
  if (equal(live, versions.observed) || isEmptyContainer(live)) return keep(versions, position, true);

  // Ours, though the state does not know it: from a run that was killed, or from the resource it was moved from.
  const own = owners.itself();
  if (!owners.insideAtomic && (own.applied || (noLastApplied && own.ours)))
    return decideDropped(context, versions, position);

  const key = metadataKey(path);
  const fromServer = owners.unowned && !position.inAtomicList && (hasManagedFields || !key);
  if (fromServer || (builtin && isDefault(path, live))) return { after: live, onlyDefaults: true };
  if (isBookkeeping(path)) return { after: live };

  const managers = findings.managersAt(position);
  const rule = rules.find(path, false, managers);
  if (rule) return retain(context, versions, position, rule);
  if (position.inAtomicList && !key) return remove(context, versions, position, noLastApplied ? "program" : "drift");
  // There is no count to go back to, and the default of 1 could be an outage.
  const reverted = managers.some(rules.reverts) && !isPath(path, "spec", "replicas");
  if (reverted || (key && rules.undeclared === "remove")) return remove(context, versions, position, "drift");
  return retain(context, versions, position, undefined, rules.undeclared !== "keep");
}
