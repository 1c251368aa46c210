// Plans one object, by what was read of it.
import { isApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import { withNote } from "../../model/plan";
import { mayBeUnfinished, planUnfinished } from "../by-kind/unfinished-recreation";
import type { ObjectChange, OnlineScope, Scope, Target } from "../scope";
import { withLastFailure } from "./after-failure";
import { controllerMadeProblem } from "./controller-made";
import { planCreate, planRecreation } from "./create";
import { objectProblem } from "./dry-run";
import { planFromState } from "./offline";
import { goesWithNamespace } from "./terminating";
import { planExisting } from "./update";
import { planWrite } from "./write";
import type { Attempt } from "./write";

export const UNREADABLE = "no permission to read it, so it was compared with the last up";

const KEEPS_ITS_NAME =
  "Pods that use it will not roll, since its generated name stays. pulumi-kubernetes would rename it. " +
  "To roll them, set restartOnConfigChange, or give it a content-hashed name: annotate it kustomize.config.k8s.io/needs-hash.";

/** Undefined if the object changed meanwhile. */
async function planReading(scope: OnlineScope, target: Target, { reading, number }: Attempt) {
  if (isApiError(reading)) {
    const guess = await planFromState(scope, target, UNREADABLE);
    const change: ObjectChange = { ...guess, plan: { ...guess.plan, unreadable: true } };
    return scope.preview ? change : { ...change, problem: objectProblem(scope, target, reading) };
  }
  const ordinary = async (mustWrite = false) => {
    if (!reading) return planCreate(scope, target);
    if (reading.metadata.deletionTimestamp || (await goesWithNamespace(scope, reading)))
      return planRecreation(scope, target, reading);
    return planExisting(scope, target, reading, number, mustWrite);
  };
  return mayBeUnfinished(scope, target, reading)
    ? planUnfinished(scope, target, reading, number, ordinary)
    : ordinary();
}

function withNotes(scope: Scope, change: ObjectChange): ObjectChange {
  const { target, edited } = change;
  const untouched = change.plan.action === "none" && !edited;
  let plan = untouched ? change.plan : withNote(change.plan, ...target.normalized.warnings);
  plan = withLastFailure(scope, { ...change, plan });
  const changesContent = plan.changes.some(({ path }) => /^(data|binaryData)\b/.test(path));
  const restartsNothing = target.desired.autonamed && !scope.settings.restartOnConfigChange;
  if (restartsNothing && plan.action === "update" && changesContent) plan = withNote(plan, KEEPS_ITS_NAME);
  const operations = change.operations.map((operation) => ({ ...operation, plan }));
  return { ...change, plan, operations };
}

/** `attempt` is above 1 when writes have met conflicts already. */
export async function planObject(
  scope: OnlineScope,
  target: Target,
  reading: Reading,
  attempt = 1,
): Promise<ObjectChange> {
  const change = await planWrite(scope, target, { reading, number: attempt }, (now) => planReading(scope, target, now));
  return { ...withNotes(scope, change), problem: controllerMadeProblem(change) ?? change.problem };
}
