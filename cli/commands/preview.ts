// Runs the real `pulumi preview`, and joins its steps with the plans that the provider wrote down.
import * as fs from "node:fs";
import * as path from "node:path";
import { parseArgs } from "node:util";
import { describeError, keyOf } from "../../core/model";
import type { Ref } from "../../core/model";
import { gravestFirst } from "../../core/report";
import type { Report } from "../../core/report";
import { privateFolder } from "../../core/sources";
import { APPROVED_PLAN_VARIABLE } from "../../provider/plans/approved";
import { joinEntries } from "../../provider/plans/entries";
import { parseCommand } from "../../provider/engine/command-line";
import { readDeclaredAt } from "../../provider/engine/declared";
import { PLAN_FILE_VARIABLE } from "../../provider/engine/host";
import type { PlanEntry } from "../../provider/engine/host";
import { planRemovedResources } from "../../provider/removal/removed-resources";
import { holdsObjects, resourceType } from "../../provider/stored/deployment";
import type { StateResource } from "../../provider/stored/deployment";
import { decodePublicState } from "../../provider/stored/outputs";
import { applyEnvironment } from "../environment";
import { openEventLog } from "../event-log";
import { readEvents } from "../events";
import { relayPrompts } from "../prompts";
import type { PulumiStep } from "../pulumi-kubernetes/plan-step";
import { describeStep, previewPulumiKubernetes } from "../pulumi-kubernetes/preview";
import { secrets } from "../secrets";
import { planningHost } from "../run";
import type { Finished, Stack } from "../stack";

/** The output of `pulumi preview --json`. */
interface Digest {
  steps?: PulumiStep[];
  diagnostics?: { message: string; severity: string }[];
}

const PROGRESS_EVERY = 15_000;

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

function parseDigest(stdout: string): Digest | undefined {
  try {
    return JSON.parse(stdout.slice(stdout.search(/^\{/m))) as Digest;
  } catch {
    return undefined;
  }
}

function failureOf({ stderr, code }: Finished, digest: Digest | undefined, stoppedByPolicy: boolean): string {
  const diagnostics = digest?.diagnostics ?? [];
  const errors = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ message }) => message.trim().replace(/^error: /, ""));
  // When a resource of the plugin fails, Pulumi and the program also report that the run is being shut down.
  const isEcho = (message: string) => /the client connection is closing|resource monitor shut down/i.test(message);
  const causes = errors.filter((message) => !/^preview failed$/i.test(message));
  const specific = causes.every(isEcho) ? causes : causes.filter((message) => !isEcho(message));
  if (specific.length === 0 && stoppedByPolicy) return "A mandatory policy is violated.";
  const fallback = [...diagnostics.map(({ message }) => message), stderr].join("").trim();
  return [...new Set(specific)].join("\n") || fallback || `pulumi preview ended with code ${code} and no plan.`;
}

/** With `--refresh`, newer versions of Pulumi first list what the refresh found, as updates and deletes. */
function withoutRefresh(steps: PulumiStep[]): PulumiStep[] {
  if (!steps.some(({ op }) => op === "refresh")) return steps;
  const programStart = steps.findIndex((step) => typeOf(step) === "pulumi:pulumi:Stack" && step.op !== "refresh");
  return steps.filter((step, index) => index >= programStart || !typeOf(step).startsWith("kubernetes:"));
}

/** The event log that the user asked Pulumi for, which takes the place of ours. */
function eventLogIn(pulumiArgs: string[]): string | undefined {
  const options = { "event-log": { type: "string" } } as const;
  const given = parseArgs({ args: pulumiArgs, options, strict: false }).values["event-log"];
  return typeof given === "string" ? given : undefined;
}

/** Runs Pulumi, and collects what it and the provider write into a temporary folder. */
async function runPreview(stack: Stack, command: string[], pulumiArgs: string[]) {
  const folder = privateFolder();
  const planFile = path.join(folder.path, "plans");
  const eventLog = openEventLog(folder.path);
  const usersLog = eventLogIn(pulumiArgs);
  const start = Date.now();
  console.error(`Running pulumi ${command.join(" ")} for ${stack.project}...`);
  const ticker = setInterval(
    () => console.error(`Still previewing, ${Math.round((Date.now() - start) / 1000)} s`),
    PROGRESS_EVERY,
  );
  const prompts = relayPrompts(folder.path);
  try {
    fs.writeFileSync(planFile, "");
    const env = {
      ...prompts.env,
      [PLAN_FILE_VARIABLE]: planFile,
      // This preview makes the next plan to approve, so it is not held to the last.
      [APPROVED_PLAN_VARIABLE]: undefined,
      // Pulumi has --event-log only with this, which is how the Automation API gets its events too.
      PULUMI_DEBUG_COMMANDS: "true",
    };
    const finished = await stack.attempt([...command, "--json"], [`--event-log=${eventLog.path}`, ...pulumiArgs], {
      env,
      descriptor: eventLog.descriptor,
    });
    const lines = fs.readFileSync(planFile, "utf8").split("\n").filter(Boolean);
    const entries = lines.map((line) => JSON.parse(line) as PlanEntry);
    const events = await readEvents(usersLog ? path.resolve(stack.folder, usersLog) : eventLog.descriptor);
    return { finished, entries, declared: readDeclaredAt(planFile), ...events };
  } finally {
    clearInterval(ticker);
    prompts.stop();
    folder.remove();
  }
}

/** Pulumi has given the stack's variables to its own providers only. Other credentials may do, so this is no error. */
async function borrowEnvironment(stack: Stack): Promise<void> {
  await applyEnvironment(stack).catch((error: unknown) => console.error(`warning: ${describeError(error)}`));
}

/** With `destroy`, it is the plan of `pulumi destroy`. */
export async function preview(stack: Stack, pulumiArgs: string[], destroy = false): Promise<Partial<Report>> {
  const command = destroy ? ["destroy", "--preview-only"] : ["preview"];
  const { finished, entries, declared, policyViolations, previewedOutputs } = await runPreview(
    stack,
    command,
    pulumiArgs,
  );
  secrets.add(entries.flatMap(({ lateSecrets = [] }) => lateSecrets));
  const digest = parseDigest(finished.stdout);
  const warnings = digest?.diagnostics?.filter(({ severity }) => severity === "warning") ?? [];
  for (const { message } of warnings) console.error(message.trim());

  const steps = withoutRefresh(digest?.steps ?? []).filter(isChange);
  const listed = steps.filter((step) => !isPlumbing(step));
  const removed = removedIn(steps);
  if (removed.some(holdsObjects)) await borrowEnvironment(stack);
  const host = planningHost(stack, parseCommand([...command, ...pulumiArgs], process.env), declared);
  const removals = await planRemovedResources(host, entries, removed);
  const stoppedByPolicy = policyViolations.some(({ level }) => level === "mandatory");
  const failure = finished.code === 0 && digest ? undefined : failureOf(finished, digest, stoppedByPolicy);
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
