// Unchanged charts, beside the same objects as files.
import * as path from "node:path";
import type { Project } from "../../sandbox/project";
import type { Bench, Scenarios } from "../bench";
import { makeChart, NAMESPACE } from "../chart";
import { pulumiProject } from "../contenders";
import { unchanged } from "../measure";
import { makeMonitoringStack } from "../monitoring-stack";
import { makeObjects } from "../objects";

/** Declares one `Manifests` for each of these args. Nothing here would finish a hook's Job. */
async function deploy(project: Project, sets: object[]): Promise<void> {
  const program = `${JSON.stringify(sets)}.forEach((args, i) => new (require("kubesteady").Manifests)("set" + i, { ...args, wait: false }));`;
  project.write({ "index.js": program });
  project.env.KUBESTEADY_SKIP_HOOKS = "true";
  await project.up();
}

/** `files` go into the project that has the charts. */
async function compare(bench: Bench, work: string, charts: string[], files: Record<string, string>): Promise<void> {
  const newProject = () => pulumiProject({ ...bench.sandbox, env: { ...bench.sandbox.env } }, "", []);
  const [charted, plain] = [await newProject(), await newProject()];
  charted.write(files);
  const [withCharts, withFiles]: [object[], object[]] = [[], []];
  for (const [index, chart] of charts.entries()) {
    withCharts.push({ namespace: await bench.namespace(), helm: { chart, releaseName: "chart" } });
    const namespace = await bench.namespace();
    const flags = [`--namespace=${namespace}`, "--api-versions=v1/Secret", "--include-crds", "--no-hooks"];
    const rendered = await charted.run("helm", "template", "files", chart, ...flags);
    // Two stacks cannot have the same CRD, so these get a group of their own.
    const groups = new Set(rendered.match(/(?<=^ {2}group: )[\w.-]+$/gm));
    plain.write({
      [`${index}.yaml`]: [...groups].reduce((text, group) => text.replaceAll(group, `f.${group}`), rendered),
    });
    withFiles.push({ namespace, files: `${index}.yaml` });
  }
  await deploy(charted, withCharts);
  await deploy(plain, withFiles);
  const { ratio } = await bench.compare(
    [`Preview ${work}`, () => unchanged(charted)],
    ["Preview the same objects as files", () => unchanged(plain)],
  );
  bench.target(`Preview, ${work}: time over the same objects as files`, ratio, "at most", 1.2);
  // A later scenario may bring the same ones.
  await plain.run("kubectl", "delete", "customresourcedefinitions", "--all");
}

export const CHARTS: Scenarios = {
  async charts(bench) {
    const folders = Array.from({ length: 12 }, (_, index) => `chart-${index}`);
    const files = folders.flatMap((folder) => Object.entries(makeChart(folder, makeObjects(20, NAMESPACE))));
    await compare(bench, "12 charts with lookup and a password", folders, Object.fromEntries(files));
  },

  async "large-chart"(bench) {
    const { chart } = bench.corpus;
    const files = chart ? {} : makeChart("chart", makeMonitoringStack(NAMESPACE));
    await compare(bench, "a monitoring stack's chart", [chart ? path.resolve(chart) : "chart"], files);
  },
};
