// `npm run trial -- <folder>`: takes a folder of manifests, or a chart, through a whole life in the sandbox.
import * as fs from "node:fs";
import * as path from "node:path";
import { inSandbox } from "./sandbox";
import { tryChart } from "./trials/chart";
import { tryManifests } from "./trials/manifests";

const [given, assignment = "trial=changed", newer] = process.argv.slice(2);
if (!given) {
  console.error(
    "Name a folder of manifests, or a chart and a value to change: npm run trial -- <folder> [key=value] [newer chart]",
  );
  process.exit(1);
}
// npm runs scripts at the root, and says where it was called.
const resolve = (name: string) => path.resolve(process.env.INIT_CWD ?? ".", name);
const source = resolve(given);

if (source.endsWith(".tgz") || fs.existsSync(path.join(source, "Chart.yaml"))) {
  inSandbox(["helm"], (sandbox) => tryChart(sandbox, { chart: source, assignment, newer: newer && resolve(newer) }));
} else {
  inSandbox([], (sandbox) => tryManifests(sandbox, source));
}
