// Carries out a plan in which Helm hooks stand between the ChangeSets.
import type { ApplyContext } from "../core/apply";
import { planCleanUp, planStart, readLeftover } from "../core/helm";
import type { FinishedHook, HookPhase, Phase } from "../core/helm";
import { describeError } from "../core/model";
import type { Outcome } from "../core/model";
import { Redactor } from "../core/secrets";
import { carryOut } from "./present";
import type { Run, RunScope } from "./run";

/** Runs hooks one by one until one fails, and then applies their deletion policies. Returns the failure, if any. */
async function runHooks(run: Run, scope: RunScope, { release, event, hooks }: HookPhase): Promise<string | undefined> {
  const finished: FinishedHook[] = [];
  let failure: string | undefined;
  for (const hook of hooks) {
    const { key, ref, normalized } = hook.target;
    run.secrets.add(key, new Redactor(ref, normalized.secrets, [normalized.manifest]));
    const live = await readLeftover(scope, hook.target);
    const outcome = await carryOut(run, scope, planStart(scope, hook, live));
    const made = outcome.written.get(key);
    failure = outcome.failure;
    if (made) finished.push({ hook, made, existed: live !== undefined, failed: failure !== undefined });
    if (failure !== undefined) break;
  }
  const cleanUp = await carryOut(run, scope, planCleanUp(scope, finished));
  failure ??= cleanUp.failure;
  if (failure === undefined) return undefined;
  const wayOut = event.endsWith("delete")
    ? "To go on without hooks, set KUBESTEADY_SKIP_HOOKS=true."
    : "Nothing that comes after it was written, and the next up runs it again.";
  return `A ${event} hook of the release ${release} failed. ${wayOut}\n${failure}`;
}

/** Stops at the first failure. Never throws: what was written before it has to be recorded. */
export async function carryOutPhases(
  run: Run,
  scope: RunScope,
  phases: readonly Phase[],
  planAgain?: ApplyContext["planAgain"],
): Promise<Outcome> {
  const outcomes: Outcome[] = [];
  let failure: string | undefined;
  for (const phase of phases) {
    if ("hooks" in phase) {
      failure = await runHooks(run, scope, phase).catch(describeError);
    } else {
      outcomes.push(await carryOut(run, scope, phase, planAgain));
      failure = outcomes.at(-1)!.failure;
    }
    if (failure !== undefined) break;
  }
  return {
    objects: new Map(outcomes.flatMap(({ objects }) => [...objects])),
    written: new Map(outcomes.flatMap(({ written }) => [...written])),
    ready: new Set(outcomes.flatMap(({ ready }) => [...ready])),
    deleted: new Set(outcomes.flatMap(({ deleted }) => [...deleted])),
    failure,
  };
}
