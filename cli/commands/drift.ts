import {
  settleAll,
  combine,
  decodeState,
  gravestFirst,
  holdsObjects,
  isNoteworthy,
  planDrift,
  Run,
  UNREADABLE,
  UserError,
} from "../../core";
import type { ObjectPlan, Program } from "../../core";
import { settingsIn } from "../stack";
import type { Stack } from "../stack";

/** `pulumi stack export --show-secrets` wraps a secret, as JSON. */
function reveal(value: unknown): string {
  return typeof value === "string" ? value : (JSON.parse((value as { plaintext: string }).plaintext) as string);
}

export async function drift(stack: Stack, showIgnored: boolean): Promise<ObjectPlan[]> {
  const [exported, current] = await Promise.all([stack.state("--show-secrets"), stack.config().then(settingsIn)]);
  const resources = (exported.deployment?.resources ?? []).filter(
    (resource) => holdsObjects(resource) && !resource.delete,
  );
  if (resources.length === 0) console.error("This stack has deployed nothing with kubesteady.");
  process.chdir(stack.programFolder);

  const run = new Run({ report: () => undefined, say: console.error, resources: () => Promise.resolve([]) });
  run.preview = true;
  const plans = await settleAll(
    resources.map(async ({ inputs, outputs }) => {
      const state = decodeState({ __state: reveal(outputs!.__state), __secrets: reveal(outputs!.__secrets) });
      const program = JSON.parse(reveal(inputs!.__program)) as Program;
      const settings = combine(current, program.ownSettings);
      const kubeconfig = program.ownKubeconfig ? state.access.kubeconfig : current.kubeconfig;
      return planDrift(run, state, settings, { kubeconfig, context: settings.context });
    }),
  );
  const all = plans.flat();
  if (all.length > 0 && all.every(({ unverified }) => unverified === UNREADABLE)) {
    throw new UserError("These credentials may read none of the stack's objects. Grant get and list on them.");
  }
  const shown = all.map((plan) =>
    showIgnored ? plan : { ...plan, kept: plan.kept.filter(({ reason }) => reason !== "rule") },
  );
  return gravestFirst(shown.filter((plan) => isNoteworthy(plan) || plan.kept.length > 0));
}
