// Runs the real `pulumi preview`, and joins its steps with the plans that the provider wrote down.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { decodePublicState, emptyPlan, gravestFirst, keyOf, resourceType, withNote } from "../../core";
import type { ObjectPlan, PlanEntry, Report, StateResource } from "../../core";
import { APPROVED_PLAN_VARIABLE } from "../../provider/approved-plan";
import { PLAN_FILE_VARIABLE } from "../../provider/host";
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

/** A resource that is being deleted gets no call in a preview, so its objects come from its state. */
function deletions({ op, oldState }: PulumiStep): ObjectPlan[] {
  const state = oldState?.outputs?.__state;
  if (!/^(delete|replace)/.test(op) || typeof state !== "string") return [];
  return decodePublicState(state).records.flatMap(({ ref, retain, dropped, hashed }) => {
    // The state remembers what was pruned until its next update.
    if (dropped && !hashed) return [];
    return retain || oldState?.retainOnDelete
      ? withNote(emptyPlan(ref), "Its resource is deleted. The object is retained.")
      : emptyPlan(ref, "delete");
  });
}

function joinPlans(entries: PlanEntry[], steps: PulumiStep[]): ObjectPlan[] {
  const id = (cluster: string | undefined, key: string) => `${cluster} ${key}`;
  const claimed = new Set(entries.flatMap(({ claimed, cluster }) => claimed.map((key) => id(cluster, key))));
  const plans = new Map<string, ObjectPlan>();
  const add = (cluster: string | undefined, plan: ObjectPlan, leaving: boolean) => {
    const key = keyOf(plan);
    // An object that another resource declares is renamed or moved, and stays.
    if (leaving && (claimed.has(id(cluster, key)) || claimed.has(id(undefined, key)))) return;
    plans.set(key.includes("[unknown]") ? `${plans.size}` : id(cluster, key), plan);
  };
  for (const step of steps.filter(isOurs)) {
    const state = step.oldState?.outputs?.__state;
    const leaving = deletions(step);
    const cluster = leaving.length > 0 ? decodePublicState(state as string).cluster.server : undefined;
    for (const plan of leaving) add(cluster, plan, true);
  }
  for (const { plans: some, cluster } of entries) for (const plan of some) add(cluster, plan, plan.action === "delete");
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
    return {
      objects: joinPlans(entries, steps),
      other: list(false),
      resources: list(true),
      error: finished.code === 0 && digest ? undefined : failureOf(finished, digest),
    };
  } finally {
    clearInterval(ticker);
    cleanUp();
  }
}
