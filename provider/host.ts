import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { promisify } from "node:util";
import { isNoteworthy, planLines, printable } from "../core";
import type { Deployment, Host, ObjectPlan, PlanEntry } from "../core";

/** Names the file to which the provider appends each `PlanEntry`, in place of printing them. `kubesteady preview` sets it. */
export const PLAN_FILE_VARIABLE = "KUBESTEADY_PLAN_FILE";

/** Plain creates beyond this many are counted and not listed. */
const MOST_CREATES = 20;

/** Pulumi shows the provider's standard error as diagnostics. */
function say(line: string): void {
  process.stderr.write(`${line.split("\n").map(printable).join("\n")}\n`);
}

function print(plans: ObjectPlan[]): void {
  const plain = plans.filter(
    (plan) => plan.action === "create" && !plan.missing && !plan.notes && plan.changes.length === 0,
  );
  const unlisted = new Set(plain.slice(MOST_CREATES));
  const lines = plans.filter((plan) => !unlisted.has(plan)).flatMap((plan) => planLines(plan).map(({ text }) => text));
  if (unlisted.size > 0) lines.push(`+ create ${unlisted.size} more objects`);
  if (lines.length > 0) say(lines.join("\n"));
}

async function exportStack(stack: string): Promise<Deployment> {
  const args = ["stack", "export", "--non-interactive", "--stack", stack];
  const { stdout } = await promisify(execFile)("pulumi", args, { maxBuffer: 2 ** 29, timeout: 120_000 });
  return JSON.parse(stdout) as Deployment;
}

/**
 * A Pulumi that is killed leaves its providers running, and ours would go on writing with nobody to record it.
 * Pulumi drops blank lines, and once it is gone they cannot be written.
 */
export function exitWithPulumi(): void {
  process.stdout.on("error", () => process.exit(1));
  setInterval(() => process.stdout.write("\n"), 250).unref();
}

export function pulumiHost(): Host {
  const printed = new Set<string>();
  return {
    say,
    report({ plans, ...rest }) {
      const file = process.env[PLAN_FILE_VARIABLE];
      if (file) {
        const entry: PlanEntry = { plans: plans.filter((plan) => isNoteworthy(plan) || plan.kept.length > 0), ...rest };
        fs.appendFileSync(file, `${JSON.stringify(entry)}\n`);
        return;
      }
      // A resource that is replaced is planned twice.
      print(plans.filter((plan) => isNoteworthy(plan) && printed.size < printed.add(JSON.stringify(plan)).size));
    },
    async resources(stackName) {
      // Older file backends know stacks by their last name only.
      const state = await exportStack(stackName)
        .catch(() => exportStack(stackName.split("/").at(-1)!))
        .catch(() => undefined);
      return state && (state.deployment?.resources ?? []);
    },
  };
}
