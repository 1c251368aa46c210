// Runs the real `pulumi preview`, and joins its steps with the plans that the provider wrote down.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { gravestFirst, keyOf, resourceType } from "../../core";
import type { ObjectPlan, Report, StateResource } from "../../core";
import { APPROVED_PLAN_VARIABLE } from "../../provider/approved-plan";
import { PLAN_FILE_VARIABLE } from "../../provider/host";
import type { PlanEntry } from "../../provider/host";
import { planRemovedResources } from "../removals";
import type { Finished, Stack } from "../stack";

interface PulumiStep {
  op: string;
  urn: string;
  oldState?: StateResource;
}

/** The output of `pulumi preview --json`. */
interface Digest {
  steps?: PulumiStep[];
  diagnostics?: { message: string; severity: string }[];
}

const PROGRESS_EVERY = 15_000;

const typeOf = ({ urn }: PulumiStep) => urn.split("::")[2]!.split("$").at(-1)!;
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

/** One plan for each object. Of several, the last counts. */
function joinPlans(entries: PlanEntry[]): ObjectPlan[] {
  const clusterOf = ({ cluster }: PlanEntry) => cluster?.uid ?? cluster?.server;
  const severalClusters = new Set(entries.flatMap((entry) => clusterOf(entry) ?? [])).size > 1;
  const declared = new Set(
    entries.flatMap((entry) => entry.declared?.refs.map((ref) => `${clusterOf(entry)} ${keyOf(ref)}`) ?? []),
  );
  const plans = new Map<string, ObjectPlan>();
  for (const entry of entries) {
    for (const plan of entry.plans) {
      const id = `${clusterOf(entry)} ${keyOf(plan)}`;
      // A KubeObject that takes a new name is planned before others have said that they declare its old object.
      if (plan.action === "delete" && !plan.hook && declared.has(id)) continue;
      const cluster = severalClusters ? entry.cluster?.server : plan.cluster;
      plans.set(id.includes("[unknown]") ? `${plans.size}` : `${id} ${plan.hook}`, { ...plan, cluster });
    }
  }
  return gravestFirst([...plans.values()]);
}

function parseDigest(stdout: string): Digest | undefined {
  try {
    return JSON.parse(stdout.slice(stdout.search(/^\{/m))) as Digest;
  } catch {
    return undefined;
  }
}

function failureOf({ stderr, code }: Finished, digest: Digest | undefined): string {
  const diagnostics = digest?.diagnostics ?? [];
  const errors = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ message }) => message.trim().replace(/^error: /, ""));
  const specific = errors.filter((message) => !/^preview failed$/i.test(message));
  const fallback = [...diagnostics.map(({ message }) => message), stderr].join("").trim();
  return [...new Set(specific)].join("\n") || fallback || `pulumi preview ended with code ${code} and no plan.`;
}

export async function preview(
  stack: Stack,
  pulumiArgs: string[],
): Promise<Pick<Report, "objects" | "other" | "resources" | "error">> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "kubesteady-"));
  const file = path.join(folder, "plans");
  const cleanUp = () => fs.rmSync(folder, { recursive: true, force: true });
  process.once("exit", cleanUp);
  const start = Date.now();
  console.error(`Running pulumi preview for ${stack.project}...`);
  const ticker = setInterval(
    () => console.error(`Still previewing, ${Math.round((Date.now() - start) / 1000)} s`),
    PROGRESS_EVERY,
  );
  try {
    fs.writeFileSync(file, "");
    const finished = await stack.attempt(["preview", "--json"], pulumiArgs, {
      // This preview makes the next plan to approve, so it is not held to the last.
      env: { [PLAN_FILE_VARIABLE]: file, [APPROVED_PLAN_VARIABLE]: undefined },
    });
    const digest = parseDigest(finished.stdout);
    const steps = (digest?.steps ?? []).filter(isChange);
    const entries = fs
      .readFileSync(file, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line) as PlanEntry);
    for (const { message } of digest?.diagnostics?.filter(({ severity }) => severity === "warning") ?? [])
      console.error(message.trim());
    const list = (ours: boolean) =>
      steps.filter((step) => isOurs(step) === ours && !isPlumbing(step)).map(({ urn, op }) => ({ urn, op }));
    const failure = finished.code === 0 && digest ? undefined : failureOf(finished, digest);
    const removals = await planRemovedResources(stack, pulumiArgs, entries, removedIn(steps));
    return {
      objects: joinPlans([...removals.entries, ...entries]),
      other: list(false),
      resources: list(true),
      error: failure ?? (removals.problems.join("\n") || undefined),
    };
  } finally {
    clearInterval(ticker);
    cleanUp();
  }
}
