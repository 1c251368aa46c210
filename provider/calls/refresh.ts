// Pulumi's read. Its drift detection is a refresh that expects no changes, so a resource counts as changed exactly when
// `kubesteady drift` would find drift in it.
import { equal, hasDrift, UserError } from "../../core/model";
import type { Json, ObjectPlan, State } from "../../core/model";
import { PlannedPatch } from "../../core/patch";
import { planDrift, refresh } from "../../core/set";
import { isCommand } from "../engine/command-line";
import { straysOnce } from "../inspect/drift";
import { report } from "../plans/present";
import type { Run } from "../run/run";
import { readStored } from "../stored/scope";
import type { StoredScope } from "../stored/scope";
import { encodeState } from "../stored/outputs";
import type { Outputs } from "../stored/outputs";

export interface Refreshed {
  /** Absent if the object of a KubeObject is gone. */
  readonly outputs?: Outputs;
  /** What the `diff` that follows will answer. */
  readonly changed: boolean;
}

interface Compared {
  readonly state: State;
  readonly plans: ObjectPlan[];
}

async function compareObjects(scope: StoredScope, stored: State): Promise<Compared> {
  const state = await refresh(scope.session, stored);
  return { state, plans: await planDrift(scope, state) };
}

async function comparePatch(scope: StoredScope, stored: State): Promise<Compared> {
  const patch = await PlannedPatch.ofLastUp(scope, stored);
  const { plan } = patch.change;
  if (plan.unreadable)
    throw new UserError(`There is no permission to read ${plan.kind} ${plan.name}. Grant get on it.`);
  return { state: patch.refreshed(stored), plans: [plan] };
}

const declaredCount = ({ records }: State) => records.filter(({ dropped }) => !dropped).length;

/** `outputs` is `stored` as Pulumi has it. */
export function read(run: Run, stored: State, { __state, __secrets }: Outputs): Promise<Refreshed> {
  run.secrets.learn(stored);
  return readStored(run, stored, async (scope) => {
    const { state, plans } = await (stored.patch ? comparePatch(scope, stored) : compareObjects(scope, stored));
    const drifted = plans.filter(hasDrift);
    // With `up --refresh`, the plan that follows shows it.
    const shown = isCommand(run.host.command, "refresh") ? [...drifted, ...(await straysOnce(scope))] : [];
    if (shown.length > 0) await report(run, scope, { plans: shown });
    if (state.live && !state.patch && state.records.length === 0) return { changed: true };
    // Older versions of Pulumi take any other text for a change, even the same state in a newer format.
    const isSame = equal(state as unknown as Json, stored as unknown as Json);
    const outputs = isSame ? { __state, __secrets } : encodeState(state);
    return { outputs, changed: drifted.length > 0 || declaredCount(state) < declaredCount(stored) };
  });
}
