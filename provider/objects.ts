// Pulumi's calls for a KubeObject or a Manifests.
import {
  announce,
  applySet,
  decodeProgram,
  decodeState,
  destroy,
  encodeState,
  judge,
  keyOf,
  planSet,
  plansToShow,
  refresh,
  throwIfAny,
  UserError,
  withNote,
} from "../core";
import type { Inputs, Outputs, Program, Run, SetPlan, State } from "../core";
import type { Pruner } from "./pruner";

/** An up that failed after it wrote something. */
export class PartialFailure extends UserError {
  constructor(
    message: string,
    readonly id: string,
    readonly outputs: Outputs,
  ) {
    super(message);
  }
}

export class Objects {
  /** `check` or `diff` makes the plan, and `create` or `update` carries out that very plan. */
  private readonly planned = new Map<string, SetPlan>();

  constructor(
    private readonly run: Run,
    private readonly pruner: Pruner,
  ) {}

  /** Pulumi calls nothing else for a new resource in a preview. */
  async checkNew(inputs: Inputs): Promise<void> {
    this.show(await planSet(this.run, decodeProgram(inputs)));
  }

  async diff(outputs: Outputs, inputs: Inputs): Promise<"same" | "update" | "replace"> {
    const [program, state] = [decodeProgram(inputs), decodeState(outputs)];
    const plan = await planSet(this.run, program, state);
    const [was, now] = [state.records.find(({ dropped }) => !dropped), plan.steps[0]];
    if (!program.pruned && was && now && keyOf(was.ref) !== now.target.key) {
      // Pulumi checks the new object as a resource of its own, and deletes the old one last.
      announce(judge(plan.drops.map((drop) => ({ ...drop, lingers: false }))));
      return "replace";
    }
    this.show(plan);
    this.pruner.consider(program.urn, plan.drops);
    if (!plan.changed) this.planned.delete(program.urn);
    return plan.changed ? "update" : "same";
  }

  async apply(inputs: Inputs, outputs?: Outputs): Promise<{ id: string; outputs: Outputs }> {
    const program = decodeProgram(inputs);
    const plan = this.planned.get(program.urn) ?? (await this.replan(program, outputs && decodeState(outputs)));
    this.planned.delete(program.urn);
    const { state, failure } = await applySet(plan);
    const result = { id: state.marks.owner, outputs: encodeState(state) };
    if (failure === undefined) return result;
    this.pruner.consider(program.urn, []);
    throw outputs || state.records.length > 0
      ? new PartialFailure(failure, result.id, result.outputs)
      : new UserError(failure);
  }

  /** Undefined if the object of a KubeObject is gone. */
  async read(outputs: Outputs): Promise<Outputs | undefined> {
    const state = await refresh(this.run, decodeState(outputs));
    return state.live && state.records.length === 0 ? undefined : encodeState(state);
  }

  delete(outputs: Outputs): Promise<void> {
    return destroy(this.run, decodeState(outputs));
  }

  private async replan(program: Program, state?: State): Promise<SetPlan> {
    const plan = await planSet(this.run, program, state);
    throwIfAny(plan.steps.flatMap(({ problem }) => problem ?? []));
    return plan;
  }

  private show(set: SetPlan): void {
    const { program, steps } = set;
    const pending = new Set(
      steps.filter(({ target, plan }) => target.record?.pending && !plan.held).map(({ target }) => target.key),
    );
    const plans = plansToShow(set).map((plan) =>
      pending.has(keyOf(plan)) && plan.action === "none"
        ? withNote(plan, "It was not ready at the last up, which the next one waits for.")
        : plan,
    );
    this.run.host.report({
      plans: [...plans, ...(program.unknown ?? [])],
      claimed: steps.map(({ target }) => target.key),
      cluster: set.scope.session?.cluster.client.id.server,
    });
    throwIfAny(steps.flatMap(({ problem }) => problem ?? []));
    if (!this.run.preview) this.planned.set(program.urn, set);
  }
}
