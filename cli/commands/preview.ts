// Joins the steps of `pulumi preview` with the plans that the provider wrote down.
import { describeError, keyOf } from "../../core/model";
import type { Ref } from "../../core/model";
import { gravestFirst } from "../../core/report";
import type { Report } from "../../core/report";
import { joinEntries } from "../../provider/plans/entries";
import { parseCommand } from "../../provider/engine/command-line";
import type { PlanEntry } from "../../provider/engine/host";
import { planRemovedResources } from "../../provider/removal/removed-resources";
import { holdsObjects, resourceType } from "../../provider/stored/deployment";
import type { StateResource } from "../../provider/stored/deployment";
import { decodePublicState } from "../../provider/stored/outputs";
import { applyEnvironment } from "../environment";
import type { PulumiStep } from "../pulumi-kubernetes/plan-step";
import { describeStep, previewPulumiKubernetes } from "../pulumi-kubernetes/preview";
import { runPreview } from "../pulumi-preview";
import { planningHost } from "../run";
import type { Stack } from "../stack";

const typeOf = ({ urn }: PulumiStep) => urn.split("::")[2]?.split("$").at(-1) ?? "";
const isOurs = (step: PulumiStep) => typeOf(step).startsWith(resourceType(""));
/** Pulumi's own resources, and ours that stand for no object. */
const isPlumbing = (step: PulumiStep) =>
  typeOf(step) === "pulumi:pulumi:Stack" ||
  typeOf(step) === resourceType("Pruner") ||
  /pulumi:providers:[^:]+::default/.test(step.urn);
/** Pulumi also lists the two halves of a replacement, when asked to. */
const isChange = ({ op }: PulumiStep) =>
  !/^(same|read|refresh|discard)|^(create-replacement|remove-pending-replace)$/.test(op);

/** The old states of our resources that Pulumi deletes, also as half of a replacement. */
function removedIn(steps: PulumiStep[]): StateResource[] {
  const removing = steps.filter((step) => isOurs(step) && /^(delete|replace)/.test(step.op));
  const states = removing.flatMap(({ oldState }) => oldState ?? []);
  return [...new Map(states.map((state) => [`${state.urn} ${state.id}`, state])).values()];
}

/** The objects that a set's state records, and that now only another resource declares. */
function movedIn(steps: PulumiStep[], entries: PlanEntry[]): Ref[] {
  const keysIn = (some: PlanEntry[]) => new Set(some.flatMap(({ declared }) => declared?.refs.map(keyOf) ?? []));
  const declared = keysIn(entries);
  return steps.filter(isOurs).flatMap(({ urn, op, oldState }) => {
    const state = oldState?.outputs?.__state;
    if (op !== "update" || typeof state !== "string") return [];
    const own = keysIn(entries.filter((entry) => entry.urn === urn));
    const recorded = decodePublicState(state).records.map(({ ref }) => ref);
    return recorded.filter((ref) => declared.has(keyOf(ref)) && !own.has(keyOf(ref)));
  });
}

/** With `--refresh`, newer versions of Pulumi first list what the refresh found, as updates and deletes. */
function withoutRefresh(steps: PulumiStep[]): PulumiStep[] {
  if (!steps.some(({ op }) => op === "refresh")) return steps;
  const programStart = steps.findIndex((step) => typeOf(step) === "pulumi:pulumi:Stack" && step.op !== "refresh");
  return steps.filter((step, index) => index >= programStart || !typeOf(step).startsWith("kubernetes:"));
}

/** Pulumi has given the stack's variables to its own providers only. Other credentials may do, so this is no error. */
async function borrowEnvironment(stack: Stack): Promise<void> {
  await applyEnvironment(stack).catch((error: unknown) => console.error(`warning: ${describeError(error)}`));
}

/** With `destroy`, it is the plan of `pulumi destroy`. */
export async function preview(stack: Stack, pulumiArgs: string[], destroy = false): Promise<Partial<Report>> {
  const command = destroy ? ["destroy", "--preview-only"] : ["preview"];
  const { entries, declared, policyViolations, previewedOutputs, failure, ...run } = await runPreview(stack, {
    command,
    pulumiArgs,
  });

  const steps = withoutRefresh(run.steps).filter(isChange);
  const listed = steps.filter((step) => !isPlumbing(step));
  const removed = removedIn(steps);
  if (removed.some(holdsObjects)) await borrowEnvironment(stack);
  const host = planningHost(stack, parseCommand([...command, ...pulumiArgs], process.env), declared);
  const removals = await planRemovedResources(host, entries, removed);
  const theirs = failure ? [] : await previewPulumiKubernetes(stack, steps, previewedOutputs);
  const moved = movedIn(steps, entries);
  const { plans, problems } = joinEntries([...removals.entries, ...entries]);
  return {
    objects: gravestFirst([...plans, ...theirs]),
    other: listed.filter((step) => !isOurs(step)).map(describeStep),
    resources: listed.filter(isOurs).map(({ urn, op }) => ({ urn, op })),
    moved: moved.length > 0 ? moved : undefined,
    policyViolations: policyViolations.length > 0 ? policyViolations : undefined,
    error: failure ?? ([...problems, ...removals.problems].join("\n") || undefined),
  };
}
