// What the status of a custom resource says, by the conventions that most operators share.
// Each check returns a verdict, or nothing if it has no objection.
import { dig, isObject, keysOf, objectsIn } from "../model/json";
import type { JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import {
  conditionOf,
  conditionsOf,
  describeCondition,
  failed,
  hasStatus,
  isOutdated,
  isTrue,
  NOT_OBSERVED,
  statusIsOutdated,
  trueCondition,
  waiting,
} from "./status";
import type { Readiness } from "./status";

/** Observed generation, `Stalled` and `Reconciling`, as kstatus defines them. */
export function checkKstatus(object: KubeDocument): Readiness | undefined {
  const stalled = trueCondition(object, "Stalled");
  if (stalled) {
    const observed = stalled.observedGeneration ?? dig(object, "status", "observedGeneration");
    return isOutdated(object, observed) ? NOT_OBSERVED : failed(describeCondition(stalled));
  }
  // Flux advances the status' generation only on success, so the Ready condition has the better reason.
  const ready = conditionOf(object, "Ready");
  if (ready?.observedGeneration !== undefined) {
    if (isOutdated(object, ready.observedGeneration)) return NOT_OBSERVED;
    if (!hasStatus(ready, "True")) return statusIsOutdated(object) ? waiting(describeCondition(ready)) : undefined;
  }
  if (statusIsOutdated(object)) return NOT_OBSERVED;
  const reconciling = trueCondition(object, "Reconciling");
  return reconciling && waiting(describeCondition(reconciling));
}

/** Condition types that speak for the whole object, so they count even beside `Ready: True`. */
export const OVERALL_GOOD = /^(Ready|Available|Healthy|Synced|Reconciled|Accepted|Programmed)$/;
const OVERALL_BAD = /^(Degraded|Failed|Error|NotReady)$/;
/** Without a `Ready` condition to sum them up, conditions about a part or a step count too. */
const GOOD =
  /(Ready|Available|Healthy|Synced|Reconciled|Succeeded|UpToDate|Applied|Deployed|Provisioned|Established)$|^(Accepted|Admitted|ResolvedRefs|Installed|Configured|Created|Initialized|Scheduled|Valid|Validated)$/;
const BAD =
  /(Failed|Failure|Failing|Errors?|ErrorOccurred|Degraded|Unhealthy|Unavailable|NotReady|Terminal)$|^(Invalid|Conflicted$|Denied$)/;
/** `NoErrors` and `NotDegraded` are good when true. */
const NEGATED = /^(No|Not)(?!Ready)[A-Z]/;
const BUSY = /(Progressing|InProgress|Creating|Provisioning|Installing|Initializing|Updating|Upgrading)$|^Pending$/;
const BAD_REASON = /Fail|Error/;
/** As on a Deployment, `Progressing` may stay true when the work is done. Its reason tells. */
const DONE = /(Available|Complete|Completed|Succeeded|Successful|Success|Finished|Reconciled|Deployed)$/;

function objectsTo(condition: JsonObject, hasReady: boolean): boolean {
  const type = `${condition.type}`;
  const [isSet, isUnset] = [hasStatus(condition, "True"), hasStatus(condition, "False")];
  if (OVERALL_GOOD.test(type)) return !isSet;
  if (OVERALL_BAD.test(type)) return isSet;
  if (hasReady || NEGATED.test(type) || condition.severity === "Info") return false;
  if (BAD.test(type)) return isSet;
  if (BUSY.test(type)) return isSet ? !DONE.test(`${condition.reason}`) : isPastDeadline(condition);
  // Tekton and Knative keep `Succeeded` unknown while the work runs.
  if (GOOD.test(type)) return isUnset || (type === "Succeeded" && !isSet);
  // A type that we do not know may be good or bad when true, but a reason that tells of a failure is bad either way.
  return BAD_REASON.test(`${condition.reason}`) && !NEGATED.test(`${condition.reason}`);
}

const isPastDeadline = ({ reason }: JsonObject) => reason === "ProgressDeadlineExceeded";

function isFinal(condition: JsonObject): boolean {
  if (condition.type === "Succeeded") return hasStatus(condition, "False");
  return isPastDeadline(condition) || /^Failed$|Terminal$/.test(`${condition.type}`);
}

/** The last of each type, since some operators append them as a log. At zero replicas, nothing need be `Available`. */
export function conditionsThatCount(object: KubeDocument, list: readonly JsonObject[]): JsonObject[] {
  const scaledToZero = (dig(object, "spec", "replicas") ?? dig(object, "status", "replicas")) === 0;
  const latest = [...new Map(list.map((condition) => [condition.type, condition])).values()];
  return latest.filter(({ type }) => !(scaledToZero && type === "Available"));
}

/** Judges one list of conditions, which may be the object's own or those of one of its parts. */
function checkConditionList(object: KubeDocument, list: readonly JsonObject[]): Readiness | undefined {
  const conditions = conditionsThatCount(object, list);
  const ready = conditions.find(({ type }) => type === "Ready");
  const outdated = ({ observedGeneration }: JsonObject) => isOutdated(object, observedGeneration);

  const summaries = ready ? [ready] : conditions.filter(({ type }) => OVERALL_GOOD.test(`${type}`));
  if (summaries.some(outdated)) return NOT_OBSERVED;
  const objections = conditions.filter((condition) => objectsTo(condition, ready !== undefined));
  const current = objections.filter((condition) => !outdated(condition));
  const final = hasStatus(ready, "True") ? undefined : current.find(isFinal);
  if (final) return failed(describeCondition(final));
  const objection = current.find((one) => one === ready) ?? current[0];
  if (objection) return waiting(describeCondition(objection));
  return objections.length > 0 && summaries.length === 0 ? NOT_OBSERVED : undefined;
}

export const checkConditions = (object: KubeDocument) => checkConditionList(object, conditionsOf(object));

/** The first objection among parts that each have conditions of their own. */
export const checkParts = (object: KubeDocument, parts: readonly JsonObject[]) =>
  parts.map(({ conditions }) => checkConditionList(object, objectsIn(conditions))).find(Boolean);

/** Routes and policies have conditions for each thing that they attach to. */
export function attachmentsOf(object: KubeDocument): JsonObject[] {
  const declared = objectsIn(dig(object, "spec", "parentRefs")).map(({ name }) => name);
  // A controller may leave the entry of a former parent behind.
  const isFormer = ({ parentRef }: JsonObject) =>
    isObject(parentRef) && declared.length > 0 && !declared.includes(parentRef.name);
  return ["parents", "ancestors", "ingress"]
    .flatMap((list) => objectsIn(dig(object, "status", list)))
    .filter((entry) => !isFormer(entry));
}

export const checkAttachments = (object: KubeDocument) => checkParts(object, attachmentsOf(object));

/** Where operators put a word for the state of the whole object. */
const PHASE_FIELDS = ["phase", "state", "status", "health", "health.status", "health.state"];
/** Such as `updateStatus` or `applicationState.state`, which may be about a part only. Not what was, or is wished for. */
const OTHER_PHASE_FIELD = /^(?!last|previous|desired|target)\w+(Phase|State|Status)$|^lastOperation(Status)?$/;
const FAILED_PHASE = /^(failed|failure)$/;
const TROUBLED_PHASE =
  /\b(fail(ed|ure|ing)|err(or|ored)?|invalid|broken|degraded|unhealthy|unavailable|unready|not ready|rejected|aborted|red|crash(ed|ing)?|back ?off)\b/;
// "Pending" has to come first: `UpgradePending` is something that works, and awaits an approval.
const BUSY_PHASE =
  /^pending\b|\b(waiting|in progress|progressing|processing|reconciling|creating|provisioning|initiali[sz]ing|installing|deploying|(re)?starting|bootstrapping|preparing|configuring|applying|updating|upgrading|migrating|scaling|expanding|resizing|restoring|recovering|building|stopping|deleting|terminating)\b/;

/** `ConfigError` and `CONFIG_ERROR` both give "config error". */
export const toWords = (phase: string) =>
  phase
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_-]/g, " ")
    .toLowerCase();

export const tellsOfTroubleOrWork = (words: string) => TROUBLED_PHASE.test(words) || BUSY_PHASE.test(words);

export interface Phase {
  /** Below `status`. */
  readonly path: string;
  readonly phase: string;
}

/** The words for the state of the object. Beside `Ready: True`, only those that are surely about all of it. */
export function phasesOf(object: KubeDocument): Phase[] {
  const others = isTrue(object, "Ready")
    ? []
    : [...keysOf(object.status)].filter((name) => OTHER_PHASE_FIELD.test(name));
  return [...PHASE_FIELDS, ...others.flatMap((name) => [name, `${name}.state`, `${name}.phase`])].flatMap((path) => {
    const phase = dig(object, "status", ...path.split("."));
    return phase && typeof phase === "string" ? { path, phase } : [];
  });
}

export function checkPhase(object: KubeDocument): Readiness | undefined {
  const message = dig(object, "status", "message");
  for (const { path, phase } of phasesOf(object)) {
    const words = toWords(phase);
    const reason = `status.${path} is ${phase}${message && typeof message === "string" ? ` (${message})` : ""}`;
    if (FAILED_PHASE.test(words) && PHASE_FIELDS.includes(path) && !isTrue(object, "Ready")) return failed(reason);
    if (tellsOfTroubleOrWork(words)) return waiting(reason);
  }
  return undefined;
}

export const HEALTH_FLAGS = ["ready", "readyToUse", "healthy"];

/** An error, a `ready` flag or counts of replicas, for an object with no `Ready` condition. */
export function checkPlainFields(object: KubeDocument): Readiness | undefined {
  if (conditionOf(object, "Ready")) return undefined;
  for (const name of ["error", "errorMessage", "failureMessage"]) {
    const error = dig(object, "status", name);
    if (error && typeof error === "string") return waiting(`status.${name} is "${error}"`);
  }
  const flag = HEALTH_FLAGS.find((name) => dig(object, "status", name) === false);
  if (flag) return waiting(`status.${flag} is false`);
  const wanted = dig(object, "spec", "replicas");
  if (typeof wanted !== "number") return undefined;
  for (const name of ["readyReplicas", "availableReplicas"]) {
    const count = dig(object, "status", name);
    if (typeof count === "number" && count < wanted) return waiting(`status.${name} is ${count} of ${wanted}`);
  }
  return undefined;
}
