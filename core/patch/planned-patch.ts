// The plan for one Patch resource: of what the program declares, of what was last applied, or of its removal.
import { setTimeout as sleep } from "node:timers/promises";
import { canRollPods, looksNamespaced } from "../kinds/kinds";
import { loadConnection } from "../kube/kubeconfig";
import type { Reading } from "../kube/reader";
import { withoutCopies } from "../merge/normalize";
import { equal, UNKNOWN } from "../model/json";
import { keyOf, uidOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import { patchManager } from "../model/patch";
import type { PatchedField, PatchRecord } from "../model/patch";
import { withNote, withoutDryRun } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { Desired, Program } from "../model/program";
import type { Access, ClusterId, State } from "../model/state";
import { readObjects } from "../plan/read";
import type { RemovalCause } from "../plan/removal/gate";
import { plannedUsesOf } from "../plan/removal/in-use";
import { isOnline, revertingDrift } from "../plan/scope";
import type { OnlineScope, RunningStack, Scope, Target } from "../plan/scope";
import { PatchWrite } from "./change-set";
import { idOf, isItemKey } from "./fields";
import type { PatchLedger } from "./ledger";
import { declaredValues, emptyPatchPlan, patchTarget, planPatch, recordedTarget, recordPatch } from "./plan";
import type { PatchChange } from "./plan";
import type { PatchRequest } from "./request";

interface PatchScope extends Scope {
  readonly stack: RunningStack & { patchesOn(ref: Ref): PatchLedger };
}

/** In seconds. A controller makes some objects just after what they belong to, such as a namespace's ServiceAccount. */
const APPEARS_WITHIN = 10;

export function patchIn({ patch }: State): PatchRecord {
  if (!patch) throw new Error("The state of a Patch has no record of it.");
  return patch;
}

function requestFor({ stack }: PatchScope, target: Target, manager: string, last?: PatchRecord): PatchRequest {
  stack.secrets.learnTarget(target);
  const ledger = stack.patchesOn(target.ref);
  return { target, manager, last, written: ledger.written, stored: () => ledger.stored() };
}

/** Stops, as for any object, if the kubeconfig now leads to another cluster than the one that was patched. */
async function readTarget({ session, marks }: OnlineScope, { ref, key }: Target, state?: State): Promise<Reading> {
  if (!state?.patch || keyOf(state.patch.ref) !== key) return session.reader.get(ref);
  return (await readObjects(session, marks.stack, { ...state, records: [{ ref, uid: state.patch.uid }] })).get(key);
}

async function planChange(scope: Scope, request: PatchRequest, program: Program, state?: State): Promise<PatchChange> {
  const { target } = request;
  const later = (unverified: string): PatchChange => ({
    target,
    operations: [],
    plan: { ...emptyPatchPlan(target), action: "update", rollout: canRollPods(target.ref) && "unknown", unverified },
  });
  if (!isOnline(scope)) return later("the cluster is not known yet");
  let reading = await readTarget(scope, target, state);
  if (!reading && program.patch?.hasDependencies) {
    if (scope.preview) return later("it does not exist yet");
    const deadline = Date.now() + Math.min(APPEARS_WITHIN, scope.settings.timeout) * 1000;
    while (!reading && Date.now() < deadline)
      reading = await sleep(250).then(() => scope.session.reader.get(target.ref));
  }
  return planPatch(scope, request, reading);
}

export class PlannedPatch {
  private constructor(
    private readonly scope: Scope,
    readonly request: PatchRequest,
    readonly change: PatchChange,
    private readonly destination: Pick<State, "access" | "namespace">,
  ) {}

  /** `desired` is the program's one object. */
  static async ofProgram(scope: PatchScope, program: Program, desired: Desired, access: Access, state?: State) {
    const { session, settings, stack } = scope;
    const { urn, stackName } = program;
    const { manifest } = desired;
    const served = await session?.cluster.discovery.find(manifest);
    const namespace = settings.namespace ?? (session ? loadConnection(access).namespace : state?.namespace) ?? UNKNOWN;
    const namespaced = served?.namespaced ?? looksNamespaced(manifest);
    const target = patchTarget(desired, namespaced ? manifest.metadata.namespace || namespace : undefined);
    const last = state?.patch && keyOf(state.patch.ref) === target.key ? state.patch : undefined;
    const manager = last?.manager ?? patchManager(stackName, urn);
    const request = requestFor(scope, target, manager, last);
    stack.patchesOn(target.ref).declare({ urn, resource: stack.nameOf(urn), manager, values: declaredValues(target) });
    const change = await planChange(scope, request, program, state);
    stack.notePlanned(urn, plannedUsesOf([change]));
    return new PlannedPatch(scope, request, change, { access, namespace });
  }

  /** For a program that declares exactly what was last applied. */
  static ofLastUp(scope: PatchScope & OnlineScope, state: State): Promise<PlannedPatch> {
    return PlannedPatch.ofRecord({ ...revertingDrift(scope), preview: true }, state);
  }

  /** With `retained`, it gives up its fields and leaves their values. So does a destroy, for an object on hold. */
  static async ofRemoval(scope: PatchScope & OnlineScope, state: State, cause: RemovalCause) {
    const patch = patchIn(state);
    const inSet = scope.stack.declarationOf(patch.ref)?.target;
    const declared = [...scope.stack.patchesOn(patch.ref).declaredValues(), ...(inSet ? [declaredValues(inSet)] : [])];
    const staysDeclared = ({ path, value }: PatchedField) =>
      !isItemKey(path) &&
      declared.some((values) => values.has(idOf(path)) && equal(values.get(idOf(path))?.value, value));
    if (!(scope.rules.for(patch.ref).option("retain") ?? patch.retain)) {
      const takenBack = await PlannedPatch.ofRecord(scope, state, { removed: true, staysDeclared });
      if (!takenBack.change.plan.held || cause !== "destroy") return { patch: takenBack, retained: false };
    }
    // As if each field had been so before.
    const fields = patch.fields.map((field) => ({ ...field, original: { ...field.original, value: field.observed } }));
    const recorded = { ...state, patch: { ...patch, fields, orders: [] } };
    return { patch: await PlannedPatch.ofRecord(scope, recorded, { removed: true }), retained: true };
  }

  private static async ofRecord(
    scope: PatchScope & OnlineScope,
    state: State,
    removal: Pick<PatchRequest, "removed" | "staysDeclared"> = {},
  ) {
    const last = patchIn(state);
    const target = recordedTarget(last);
    const request = { ...requestFor(scope, target, last.manager, last), ...removal };
    const change = await planPatch(scope, request, await readTarget(scope, target, state));
    return new PlannedPatch(scope, request, change, state);
  }

  /** The plan as an up shows it. */
  get plan(): ObjectPlan {
    const { plan } = this.change;
    const waits = this.request.last?.pending && plan.action === "none";
    return waits ? withNote(plan, "It was not ready at the last up, which the next one waits for.") : plan;
  }

  /** The plan as a drift report shows it. */
  get drift(): ObjectPlan {
    return withoutDryRun(this.change.plan);
  }

  get problems(): string[] {
    return this.change.problem ? [this.change.problem] : [];
  }

  /** Whether the state has to be written again, though the object may need no write. */
  async changesState(state: State): Promise<boolean> {
    const { scope, request } = this;
    const { merge, live, plan } = this.change;
    if (plan.action !== "none") return true;
    if (!merge || !live || !isOnline(scope))
      return !plan.held && !equal(request.target.desired.manifest, state.patch?.declared);
    const record = await recordPatch(scope, request, merge, live);
    const { wait, timeout } = scope.settings;
    const summary = (...parts: unknown[]) => JSON.parse(JSON.stringify(parts)) as never;
    const now = summary(record, this.destination.access, wait, timeout);
    return !equal(now, summary(state.patch, state.access, state.wait, state.timeout));
  }

  /** The state, with the object as it was just read. */
  refreshed(stored: State): State {
    const { live } = this.change;
    return live ? { ...stored, live: withoutCopies(live) } : stored;
  }

  /** Call it in the patch's turn. */
  startWrite(scope: OnlineScope): PatchWrite {
    return new PatchWrite(scope, this.request, this.change);
  }

  /** `record` is absent if nothing was written. */
  stateAfter(cluster: ClusterId, live: KubeDocument, record: PatchRecord | undefined, failed: boolean): State {
    const { target, manager, last } = this.request;
    const { access, namespace } = this.destination;
    const { marks, settings } = this.scope;
    const { wait, timeout } = settings;
    // A new patch of an object that is on hold has set nothing yet.
    const nothing = {
      ref: target.ref,
      uid: uidOf(live),
      manager,
      fields: [],
      secrets: target.normalized.secrets,
      declared: target.desired.manifest,
    };
    const patch = record ? { ...record, pending: failed || undefined } : (last ?? nothing);
    return { marks, cluster, access, namespace, wait, timeout, records: [], live: withoutCopies(live), patch };
  }
}
