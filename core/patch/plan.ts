// Plans a `Patch`, or its removal, against the live object.
import { isApiError } from "../kube/errors";
import { isLive } from "../kube/reader";
import type { Reading } from "../kube/reader";
import { mergePatch } from "../merge/diff";
import { normalize, stripServerFields } from "../merge/normalize";
import type { PatchOperation } from "../model/change-set";
import { equal } from "../model/json";
import type { Json } from "../model/json";
import { HOLD_ANNOTATION } from "../model/marks";
import { describeRef, keyOf, refOf, uidOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { FieldPath, PatchRecord } from "../model/patch";
import { formatPath } from "../model/path";
import { emptyPlan } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { Desired } from "../model/program";
import { objectProblem, redactorOf } from "../plan/object/dry-run";
import { onObject } from "../plan/object/operations";
import { UNREADABLE } from "../plan/object/plan";
import { checkUpdate, onHold, planWrite } from "../plan/object/write";
import { revertingDrift } from "../plan/scope";
import type { ObjectChange, OnlineScope, Target } from "../plan/scope";
import { describePatch, maskFor, rivalProblems } from "./describe";
import { fieldsOf, idOf, readField, toPath } from "./fields";
import type { Field } from "./fields";
import { mergePatchFields, recordFields } from "./merge";
import type { PatchMerge } from "./merge";
import type { PatchRequest } from "./request";

export interface PatchChange extends ObjectChange {
  /** Absent where the object cannot be read, is missing or is on hold. */
  readonly merge?: PatchMerge;
}

/** `namespace` is absent for a cluster-scoped kind. */
export function patchTarget(desired: Desired, namespace: string | undefined): Target {
  const normalized = normalize(desired, namespace);
  const ref = refOf(normalized.manifest);
  return { key: keyOf(ref), ref, desired, normalized };
}

/** For a run that has only the state. */
export function recordedTarget({ declared, ref, secrets }: PatchRecord): Target {
  const target = patchTarget({ manifest: declared }, ref.namespace);
  return { ...target, normalized: { ...target.normalized, secrets } };
}

export const emptyPatchPlan = ({ ref }: Target): ObjectPlan => ({ ...emptyPlan(ref), patch: true });

/** `live` tells which lists have keys. */
function declaredFields({ desired, normalized }: Target, live?: KubeDocument): Field[] {
  const list = (manifest: KubeDocument) => fieldsOf(manifest, live ?? normalized.manifest);
  // Normalizing drops a null, or makes it "", where here it removes a field.
  const removals = list(desired.manifest)
    .filter(({ value }) => value === undefined)
    .map(({ path }): Field => ({ path: path[0] === "stringData" ? ["data", ...path.slice(1)] : path }));
  const leadsToRemoval = ({ path }: Field) =>
    removals.some((removal) => idOf(removal.path.slice(0, path.length)) === idOf(path));
  return [...list(normalized.manifest).filter((field) => !leadsToRemoval(field)), ...removals];
}

/** What a patch sets, by path, to compare it with another. */
export function declaredValues(target: Target): Map<string, { shown: string; value?: Json }> {
  const redactor = redactorOf(target);
  const shown = (path: FieldPath) => formatPath(redactor.path(toPath(path, target.normalized.manifest)));
  return new Map(declaredFields(target).map(({ path, value }) => [idOf(path), { shown: shown(path), value }]));
}

/** The fields of this stack's other patches that hold their values. `managedFields` has no entry for a removed field. */
async function fieldsOfOtherPatches(request: PatchRequest, fields: readonly Field[], live: KubeDocument) {
  const { manager, last, written } = request;
  const ids = (list: readonly Field[]) => list.map(({ path }) => idOf(path)).sort();
  const sameFields = last?.uid === live.metadata.uid && equal(ids(fields), ids(last?.fields ?? []));
  const stored = sameFields ? [] : (await request.stored()).filter((record) => !written.has(record.manager));
  // A patch that replaces itself has no record yet, and takes over that of its old self.
  const recorded = [...written.values(), ...stored]
    .filter((record) => record.uid === live.metadata.uid && (!last || record.manager !== manager))
    .flatMap((record) => record.fields);
  // Whoever takes a field over has written nothing in a preview, and a set never writes a value that is there already.
  const takenOver = last?.fields.filter((field) => request.staysDeclared?.(field)) ?? [];
  return [...recorded, ...takenOver].filter(({ path, observed }) => equal(readField(live, path), observed));
}

async function mergeInto(
  scope: OnlineScope,
  request: PatchRequest,
  live: KubeDocument,
  keepSharedItems = false,
): Promise<PatchMerge> {
  const { target, manager, last, removed } = request;
  const fields = removed ? [] : declaredFields(target, live);
  const { kind, namespace, name } = target.ref;
  // What was recorded of another object of this name says nothing about this one.
  const recorded = last?.uid === live.metadata.uid ? last : undefined;
  return mergePatchFields({
    manager,
    fields,
    last: recorded?.fields ?? [],
    lastOrders: recorded?.orders ?? [],
    live,
    keepSharedItems,
    rules: scope.rules.for(target.ref),
    ofOtherPatches: await fieldsOfOtherPatches(request, fields, live),
    handedOver: scope.settings.handedOver.some(
      (entry) => entry.kind === `${kind}Patch` && entry.name === name && entry.namespace === namespace,
    ),
  });
}

/** A merge patch can neither create the object nor touch a field that it does not name. */
export function patchOperation({ target, plan, live }: ObjectChange, body: Json, fieldManager: string): PatchOperation {
  const preconditions = { uid: live?.metadata.uid, resourceVersion: live?.metadata.resourceVersion };
  return { verb: "patch", ...onObject(target, plan), body, preconditions, fieldManager };
}

/** Undefined if the object changed meanwhile. */
async function planAgainst(
  scope: OnlineScope,
  request: PatchRequest,
  live: KubeDocument,
  keepSharedItems = false,
): Promise<PatchChange | undefined> {
  const { target, manager, removed } = request;
  const merge = await mergeInto(scope, request, live, keepSharedItems);
  const mask = maskFor(request, live);
  const describe = (after: KubeDocument) => describePatch(request, { live, merge, after, mask });
  const local: PatchChange = {
    target,
    live,
    merge,
    expected: merge.after,
    plan: describe(merge.after),
    operations: [],
  };
  const isWritten = !equal(merge.before, merge.after);
  const held = removed && !isWritten ? undefined : onHold(local.plan, live);
  if (held) {
    // Its resource is leaving the state, so no later up could take it back.
    const problem = `${describeRef(target.ref)} is annotated ${HOLD_ANNOTATION}, so its Patch was not taken back. Remove the annotation, then run again; or give the object a retain rule to leave its fields as they are.`;
    return { target, live, operations: [], plan: held, problem: removed ? problem : undefined };
  }
  const problems = rivalProblems(scope, request, { live, merge, mask });
  if (problems.length > 0) return { ...local, problem: problems.join("\n") };
  if (!isWritten) return local;

  const write = patchOperation(local, mergePatch(merge.before, merge.after), manager);
  const withWrite = (plan: ObjectPlan) => ({ ...local, plan, operations: [{ ...write, plan }] });
  const check = await checkUpdate(scope, target, write, merge.after);
  if (check.verdict === "outdated") return undefined;
  if (check.verdict === "unchecked") return withWrite({ ...local.plan, unverified: check.because });
  if (check.verdict === "accepted") {
    const plan = describe(stripServerFields(check.answer));
    return withWrite(plan.action === "none" ? plan : { ...plan, warnings: check.warnings });
  }
  // Only the server knows which fields an item that stays for another patch cannot do without.
  if (!keepSharedItems && merge.dropped.length > 0) return planAgainst(scope, request, live, true);
  const problem = objectProblem(scope, target, check.error, mask);
  const advice = " To leave its fields as they are, give the object a retain rule.";
  return { ...local, problem: removed ? `The patch cannot be taken back. ${problem}${advice}` : problem };
}

function planWithout(scope: OnlineScope, { target, removed, last }: PatchRequest, reading: Reading): PatchChange {
  const plan = emptyPatchPlan(target);
  if (isApiError(reading)) {
    const change = { target, operations: [], plan: { ...plan, unverified: UNREADABLE, unreadable: true as const } };
    return scope.preview ? change : { ...change, problem: objectProblem(scope, target, reading) };
  }
  if (removed) return { target, plan, operations: [] };
  const problem = `${describeRef(target.ref)} does not exist, and a Patch never creates an object. Check the name and the namespace, give the Patch a dependsOn for what makes it, or remove the Patch.`;
  return { target, operations: [], problem, plan: last ? { ...plan, missing: true } : plan };
}

export function planPatch(given: OnlineScope, request: PatchRequest, first: Reading): Promise<PatchChange> {
  // An object that was created anew has not drifted from a patch that it never had.
  const isAnother = isLive(first) && request.last?.uid !== first.metadata.uid;
  const scope = isAnother ? revertingDrift(given) : given;
  return planWrite(scope, request.target, { reading: first, number: 1 }, async ({ reading }) =>
    isLive(reading) ? planAgainst(scope, request, reading) : planWithout(scope, request, reading),
  );
}

/** What to remember once the cluster holds `result`. */
export async function recordPatch(
  scope: OnlineScope,
  request: PatchRequest,
  merge: PatchMerge,
  result: KubeDocument,
): Promise<PatchRecord> {
  const { target, manager, last } = request;
  const record: PatchRecord = {
    ref: target.ref,
    uid: uidOf(result),
    manager,
    declared: target.desired.manifest,
    fields: recordFields(merge, manager, result),
    orders: merge.orders,
    // What a field held before stays secret, also once the program's value no longer is.
    secrets: [
      ...new Map(
        [...(last?.secrets ?? []), ...target.normalized.secrets].map((path) => [JSON.stringify(path), path]),
      ).values(),
    ],
    retain: scope.rules.for(target.ref).option("retain") || undefined,
  };
  // Only once a list exists does the server show whether it has keys, which decides what its fields are.
  const again = await mergeInto(scope, { ...request, last: record }, result);
  return again.dropped.length > 0
    ? { ...record, fields: recordFields(again, manager, result), orders: again.orders }
    : record;
}
