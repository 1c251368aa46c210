// Runs the real `pulumi preview`, for `preview` and `render`.
import * as fs from "node:fs";
import * as path from "node:path";
import { parseArgs } from "node:util";
import { privateFolder } from "../core/sources";
import { readDeclaredAt } from "../provider/engine/declared";
import { PLAN_FILE_VARIABLE } from "../provider/engine/host";
import type { PlanEntry } from "../provider/engine/host";
import { APPROVED_PLAN_VARIABLE } from "../provider/plans/approved";
import { openEventLog } from "./event-log";
import { readEvents, withoutColours } from "./events";
import { relayPrompts } from "./prompts";
import type { PulumiStep } from "./pulumi-kubernetes/plan-step";
import { secrets } from "./secrets";
import type { Finished, Stack } from "./stack";

/** The output of `pulumi preview --json`. */
interface Digest {
  steps?: PulumiStep[];
  diagnostics?: { message: string; severity: string }[];
}

const PROGRESS_EVERY = 15_000;

interface PreviewRequest {
  readonly command: string[];
  readonly pulumiArgs?: string[];
  readonly env?: NodeJS.ProcessEnv;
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
    .map(({ message }) =>
      withoutColours(message)
        .trim()
        .replace(/^error: /, ""),
    );
  // When a resource of the plugin fails, Pulumi and the program also report that the run is being shut down.
  const isEcho = (message: string) => /the client connection is closing|resource monitor shut down/i.test(message);
  const causes = errors.filter((message) => !/^preview failed$/i.test(message));
  const specific = causes.every(isEcho) ? causes : causes.filter((message) => !isEcho(message));
  if (specific.length === 0 && stoppedByPolicy) return "A mandatory policy is violated.";
  const fallback = withoutColours([...diagnostics.map(({ message }) => message), stderr].join("")).trim();
  return [...new Set(specific)].join("\n") || fallback || `pulumi preview ended with code ${code} and no plan.`;
}

/** The event log that the user asked Pulumi for, which takes the place of ours. */
function eventLogIn(pulumiArgs: string[]): string | undefined {
  const options = { "event-log": { type: "string" } } as const;
  const given = parseArgs({ args: pulumiArgs, options, strict: false }).values["event-log"];
  return typeof given === "string" ? given : undefined;
}

/** Runs Pulumi, and collects what it and the provider write into a temporary folder. */
async function collect(stack: Stack, { command, pulumiArgs = [], env: extra }: PreviewRequest) {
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
      ...extra,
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

/** Prints Pulumi's warnings. `failure` says why it did not finish. */
export async function runPreview(stack: Stack, request: PreviewRequest) {
  const { finished, ...collected } = await collect(stack, request);
  secrets.add(collected.entries.flatMap(({ lateSecrets = [] }) => lateSecrets));
  const digest = parseDigest(finished.stdout);
  const warnings = digest?.diagnostics?.filter(({ severity }) => severity === "warning") ?? [];
  for (const { message } of warnings) console.error(message.trim());

  const stoppedByPolicy = collected.policyViolations.some(({ level }) => level === "mandatory");
  const failure = finished.code === 0 && digest ? undefined : failureOf(finished, digest, stoppedByPolicy);
  return { ...collected, steps: digest?.steps ?? [], failure };
}
