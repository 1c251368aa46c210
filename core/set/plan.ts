// Plans all the objects of one Pulumi resource.
import { newlySkippedHooks } from "../helm/hooks/skipped";
import { withLiveGenerated } from "../helm/release/follow-live";
import { planReleases } from "../helm/release/plan";
import { changesReleases } from "../helm/release/record";
import { resolveReleases, unchangedIn } from "../helm/release/resolve";
import { isCrd, isNamespace } from "../kinds/kinds";
import { isLive } from "../kube/reader";
import type { Reading } from "../kube/reader";
import type { ClusterSession } from "../kube/session";
import { inSequence, oneByOne } from "../model/change-set";
import { settleAll, UserError } from "../model/errors";
import { describeRef, groupKind, keyOf } from "../model/object";
import type { Program } from "../model/program";
import type { Access, ObjectRecord, State } from "../model/state";
import { hasNewAddress, withMovedPorts } from "../plan/by-kind/service";
import { planRecreation } from "../plan/object/create";
import { withEarlierWrites, withRenameAdvice } from "../plan/object/denials";
import { planFromState } from "../plan/object/offline";
import { planObject } from "../plan/object/plan";
import { readObjects, withTrueRefs } from "../plan/read";
import { changesRecord } from "../plan/record";
import { inheritHashedConfig } from "../plan/removal/hashed-config";
import { findUnreferenced } from "../plan/removal/in-use";
import type { Writer } from "../plan/restarts/ledger";
import { planRestarts } from "../plan/restarts/plan-restarts";
import { withRuleWarnings } from "../plan/rule-warnings";
import { isOnline } from "../plan/scope";
import type { KindDefinition, ObjectChange, OnlineScope, Scope, Target } from "../plan/scope";
import { definitionIn, resolveTargets } from "../plan/targets";
import { withMissingNamespaces } from "./missing-namespaces";
import { withPredecessors } from "./predecessors";
import type { ResolvedSet, SetPlan } from "./set-plan";

/** Someone's `kubectl config set-context --namespace` is no request to move a stack. */
function assertNamespaceIsMeant({ scope, state, namespace, targets }: ResolvedSet): void {
  if (!state || scope.settings.namespace !== undefined || state.namespace === namespace) return;
  const declared = new Set(targets.map(({ key }) => key));
  const left = new Set(state.records.filter(({ dropped }) => !dropped).map(({ ref }) => keyOf(ref)));
  const moving = targets.find(({ ref, record }) => {
    const formerKey = keyOf({ ...ref, namespace: state.namespace });
    return ref.namespace === namespace && !record && left.has(formerKey) && !declared.has(formerKey);
  });
  if (!moving) return;
  throw new UserError(
    `${describeRef({ ...moving.ref, namespace: state.namespace })} would move from the namespace ${state.namespace} to ${namespace}, which the kubeconfig's context now names. ` +
      `Set kubesteady:namespace to ${state.namespace} to stay, or to ${namespace} to move.`,
  );
}

export async function resolveSet(scope: Scope, program: Program, access: Access, stored?: State): Promise<ResolvedSet> {
  const { session, settings } = scope;
  const namespace =
    settings.namespace ?? session?.cluster.client.connection.namespace ?? stored?.namespace ?? "default";
  const state = stored && { ...stored, records: await withTrueRefs(session, stored.records) };
  const releases = await resolveReleases(scope, program, state);
  const targets = await resolveTargets(scope, releases.objects, namespace, state?.records ?? []);
  const set = { scope, program, state, access, namespace, targets, releases };
  assertNamespaceIsMeant(set);
  return set;
}

/** The custom kinds that these changes define. */
export function definitionsIn(changes: readonly ObjectChange[]): Map<string, KindDefinition> {
  const changesSpec = ({ plan }: ObjectChange) => plan.changes.some(({ path }) => path.startsWith("spec"));
  return new Map(
    changes
      .filter(({ target }) => isCrd(target.ref))
      .map((change) => definitionIn(change.target.normalized.manifest, changesSpec(change))),
  );
}

export async function planTargets(
  scope: OnlineScope,
  targets: readonly Target[],
  readings: Map<string, Reading>,
): Promise<ObjectChange[]> {
  // What is in a terminating Namespace may look alive, and is about to go with it.
  const terminating = new Set(
    [...readings.values()]
      .filter(isLive)
      .flatMap((live) => (isNamespace(live) && live.metadata.deletionTimestamp ? live.metadata.name : [])),
  );
  const plan = async (target: Target) => {
    const reading = readings.get(target.key);
    const goes = isLive(reading) && terminating.has(target.ref.namespace ?? "");
    return goes ? planRecreation(scope, target, reading) : planObject(scope, target, reading);
  };
  // Definitions first: the server cannot judge a custom resource by a schema that is about to change.
  const crds = await settleAll(targets.filter(({ ref }) => isCrd(ref)).map(plan));
  const definitions = definitionsIn(crds);
  const withSchemaState = (target: Target): Target => {
    const kind = groupKind(target.ref);
    const changing = (definitions.get(kind) ?? scope.stack.definitionOf(kind))?.changing;
    return changing ? { ...target, schemaChanges: true } : target;
  };
  const others = targets.filter(({ ref }) => !isCrd(ref)).map(withSchemaState);
  return [...crds, ...(await settleAll(others.map(plan)))];
}

/** A refresh and a destroy fall back on these, so a change to any of them has to reach the state. */
function changesSettings({ scope: { settings, marks }, access }: ResolvedSet, state: State): boolean {
  const sameAccess = access.kubeconfig === state.access.kubeconfig && access.context === state.access.context;
  const sameWaits = settings.wait === state.wait && settings.timeout === state.timeout;
  return !sameAccess || !sameWaits || marks.stack !== state.marks.stack;
}

async function readSet(session: ClusterSession, { scope, state, targets }: ResolvedSet): Promise<Map<string, Reading>> {
  // With `adopt`, an object that has only just appeared is taken over, and the plan has to say so.
  const only = !state && targets.length === 1 && !scope.settings.adopt ? targets[0] : undefined;
  if (only && (await session.reader.wasJustMissing(only.ref))) return new Map([[only.key, undefined]]);
  return readObjects(session, scope.marks.stack, state, targets);
}

export async function planSet(set: ResolvedSet, writer: Writer): Promise<SetPlan> {
  const { scope, program, state, targets } = set;
  const readings = scope.session && (await readSet(scope.session, set));
  const planned =
    isOnline(scope) && readings
      ? await planTargets(scope, withLiveGenerated(targets, unchangedIn(set.releases), readings), readings)
      : await Promise.all(targets.map((target) => planFromState(scope, target, "the cluster is not known yet")));

  const declared = new Set(targets.map(({ key }) => key));
  const isUndeclared = ({ ref }: ObjectRecord) =>
    !declared.has(keyOf(ref)) && !set.releases.hookRecords.has(keyOf(ref));
  // While some names are unknown, any recorded object may still be declared.
  const dropped = program.unknown ? [] : (state?.records ?? []).filter(isUndeclared);
  const compared = await withPredecessors(set, planned, readings);
  const ordered = await withRenameAdvice(scope, withEarlierWrites(scope, compared), dropped);
  const withPorts = await withMovedPorts(scope, [...ordered], dropped);
  const restarts = await planRestarts(writer, withPorts);
  const { changes: noted, waits } = await withMissingNamespaces(set, await withRuleWarnings(scope, restarts.changes));
  const { changes, changeSet, releaseChanges } = await planReleases(scope, set.releases, noted);
  const inherited = (await inheritHashedConfig(scope, changes)).filter(isUndeclared);
  const skipped = newlySkippedHooks(program, state);
  const changed =
    !state ||
    skipped.length > 0 ||
    restarts.hasWork ||
    changesReleases(set.releases, releaseChanges) ||
    program.unknown !== undefined ||
    changesSettings(set, state) ||
    hasNewAddress(state, changes) ||
    dropped.some((record) => !record.dropped) ||
    changes.some((change) => changesRecord(scope, change));
  // Old hashed config is looked at only when the set changes anyway, so that the plan after an up is empty, and before
  // any rollout has trimmed a history, so that the up prunes what its preview showed.
  const hashed = dropped.filter((record) => record.hashed).map(({ ref }) => ref);
  const unused = new Set((changed ? await findUnreferenced(scope, hashed) : []).map(keyOf));
  const unreferenced = dropped.filter((record) => !record.hashed || unused.has(keyOf(record.ref)));

  return {
    ...set,
    changes,
    changeSet: inSequence(waits, changeSet, oneByOne([], [...restarts.others, ...skipped])),
    releaseChanges,
    dropped: [...inherited, ...dropped],
    unreferenced,
    readings,
    changed,
  };
}
