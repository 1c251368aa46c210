// `npm run bench`: kubesteady and its peers on one sandbox. docs/benchmarks.md has the method.
import { execFileSync } from "node:child_process";
import * as os from "node:os";
import { parseArgs } from "node:util";
import { inSandbox } from "../sandbox/sandbox";
import { Bench } from "./bench";
import { startDelay } from "./delay";
import { BEHAVIOUR } from "./scenarios/behaviour";
import { CHARTS } from "./scenarios/charts";
import { GROWTH } from "./scenarios/growth";
import { INSPECTION } from "./scenarios/inspection";
import { LANGUAGES } from "./scenarios/languages";
import { LARGE_OBJECTS } from "./scenarios/large-objects";
import { PEERS } from "./scenarios/peers";
import { RESTARTS } from "./scenarios/restarts";
import { TYPED } from "./scenarios/typed";
import { VERDICTS } from "./scenarios/verdicts";

const SCENARIOS = {
  ...BEHAVIOUR,
  ...PEERS,
  ...TYPED,
  ...RESTARTS,
  ...GROWTH,
  ...INSPECTION,
  ...CHARTS,
  ...LARGE_OBJECTS,
  ...LANGUAGES,
  ...VERDICTS,
};

const { values: flags } = parseArgs({
  options: {
    runs: { type: "string", default: "5" },
    "slow-runs": { type: "string", default: "3" },
    only: { type: "string", multiple: true },
    manifests: { type: "string" },
    chart: { type: "string" },
  },
});
const runs = { quick: Number(flags.runs), slow: Number(flags["slow-runs"]), once: 1 };
if (!(runs.quick >= 1 && runs.slow >= 1) || flags.only?.some((name) => !Object.hasOwn(SCENARIOS, name))) {
  console.error(
    `Give --runs and --slow-runs a number from 1, and --only one of: ${Object.keys(SCENARIOS).join(", ")}.`,
  );
  process.exit(1);
}

function printTable(headings: string[], rows: string[]): void {
  if (rows.length > 0)
    console.log(["", `| ${headings.join(" | ")} |`, `|${"---|".repeat(headings.length)}`, ...rows].join("\n"));
}

// Thousands of pods would keep the controllers busy through every measurement.
process.env.SANDBOX_CONTROLLERS = "serviceaccount";
inSandbox(["tofu", "helm"], async (sandbox) => {
  const links = { loopback: sandbox.kubeconfig, "40 ms": await startDelay(sandbox.kubeconfig, 40) };
  const bench = new Bench(sandbox, links, runs, flags);
  for (const [name, scenario] of Object.entries(SCENARIOS))
    if (flags.only?.includes(name) ?? true) await scenario(bench);
  const pulumi = execFileSync("pulumi", ["version"], { env: sandbox.env, encoding: "utf8" }).trim();
  const machine = `${os.availableParallelism()} cores (${os.cpus()[0]?.model}), Node ${process.version}, Kubernetes ${await bench.cluster.version()}, Pulumi ${pulumi}`;
  console.log(machine);
  printTable(["Target", "Bound", "Measured", ""], bench.targets);
  printTable(["Work", "Round trip", "Median, s", "Runs", "API requests", "Peak MB", "Node processes, MB"], bench.rows);
  printTable(["Tool", "Change", "Plan shows it", "Plan names who", "Next deploy", "Error"], bench.behaviours);
  printTable(["Release", "pulumi up", "helm upgrade --wait", "kubectl rollout status"], bench.verdicts);
});
