// A chart: install, a changed value, a newer version and destroy; then the takeover of a release that Helm installed.
import * as path from "node:path";
import { Cluster, connect } from "../../core/kube";
import { equal, UserError } from "../../core/model";
import type { Json, ObjectPlan } from "../../core/model";
import { plural, renderText } from "../../core/report";
import type { Report } from "../../core/report";
import { SECRET } from "../../core/secrets";
import { Project } from "../project";
import type { Sandbox } from "../sandbox";
import { destroy, expectEmpty, PROJECT_FILE, reportOf, SETTINGS, step } from "./steps";

const WORKLOADS = ["Deployment", "StatefulSet", "DaemonSet"];

/** `a.b=1` as `{ a: { b: 1 } }`. The value is JSON, or else text. */
function valuesFrom(assignment: string): Json {
  const [, path = "", text = ""] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
  if (!path) throw new UserError(`${assignment} is no change of a value. Write it as key=value.`);
  let value: Json;
  try {
    value = JSON.parse(text) as Json;
  } catch {
    value = text;
  }
  return path.split(".").reduceRight<Json>((inner, key) => ({ [key]: inner }), value);
}

/** What must survive, by object: the data of Secrets, and the pod template and the pods of each workload. */
async function snapshot(cluster: Cluster, namespace: string): Promise<Map<string, Json | undefined>> {
  const list = (apiVersion: string, kind: string) => cluster.list({ apiVersion, kind }, { namespace });
  const [secrets, pods, ...workloads] = await Promise.all([
    list("v1", "Secret"),
    list("v1", "Pod"),
    ...WORKLOADS.map((kind) => list("apps/v1", kind)),
  ]);
  const running = pods.filter((pod) => (pod.spec as { restartPolicy: string }).restartPolicy === "Always");
  return new Map([
    ...secrets
      .filter(({ type }) => type !== "helm.sh/release.v1")
      .map(({ metadata, data }) => [`Secret ${metadata.name}`, data] as const),
    ...running.map(({ metadata }) => [`Pod ${metadata.name}`, metadata.uid] as const),
    ...workloads
      .flat()
      .map(({ kind, metadata, spec }) => [`${kind} ${metadata.name}`, (spec as { template: Json }).template] as const),
  ]);
}

function changedBetween(before: Map<string, Json | undefined>, after: Map<string, Json | undefined>): string[] {
  return [...before].filter(([name, value]) => !equal(value, after.get(name))).map(([name]) => name);
}

function summarize(plans: readonly ObjectPlan[]): string {
  const count = (test: (plan: ObjectPlan) => unknown) => plans.filter(test).length;
  return [
    plural(
      count(({ action, hook }) => action !== "none" && !hook),
      "object",
    ),
    plural(
      count(({ rollout }) => rollout === true),
      "rollout",
    ),
    plural(
      count(({ hook }) => hook),
      "hook",
    ),
  ].join(", ");
}

/** Of the whole plan as text. */
function maskedLines(report: Report): string {
  const lines = renderText(report, { full: true }).split("\n").filter(Boolean);
  return `${lines.filter((line) => line.includes(SECRET)).length} of ${plural(lines.length, "line")} masked`;
}

export interface ChartTrial {
  readonly chart: string;
  /** `key=value` */
  readonly assignment: string;
  /** A later version of the chart. */
  readonly newer?: string;
}

export async function tryChart(
  { folder, env, kubeconfig }: Sandbox,
  { chart, assignment, newer }: ChartTrial,
): Promise<void> {
  const changedValues = valuesFrom(assignment);
  const cluster = new Cluster(connect({ kubeconfig }));
  const project = Project.create(folder, env, { "Pulumi.yaml": PROJECT_FILE });
  const declare = (helm: { chart: string; namespace: string; values?: Json }, { adopt = false } = {}) =>
    project.write({
      "index.js": `const helm = ${JSON.stringify(helm)};
        new (require("kubesteady").Manifests)("trial", { helm, adopt: ${adopt}, ${SETTINGS} });`,
    });
  for (const namespace of ["ours", "helms"]) await project.run("kubectl", "create", "namespace", namespace);
  await project.run("pulumi", "stack", "init", "trial");

  declare({ chart, namespace: "ours" });
  await step("install", async () => void (await project.up()));
  await step("empty preview", () => expectEmpty(project, "preview"));
  const upgradeTo = async (version: string) => {
    declare({ chart: version, namespace: "ours", values: changedValues });
    const [before, report] = await Promise.all([snapshot(cluster, "ours"), reportOf(project, "preview")]);
    const { objects } = report;
    await project.up();
    const announced = objects.filter(({ kind, action, rollout }) => (kind === "Secret" ? action !== "none" : rollout));
    const changed = changedBetween(before, await snapshot(cluster, "ours")).filter((name) => !name.startsWith("Pod "));
    const unexpected = changed.filter((name) => !announced.some((plan) => name === `${plan.kind} ${plan.name}`));
    if (unexpected.length > 0) throw new UserError(`The plan did not say that these change: ${unexpected.join(", ")}.`);
    return `${summarize(objects)}, ${plural(changed.filter((name) => name.startsWith("Secret ")).length, "Secret")} changed, ${maskedLines(report)}`;
  };
  await step(`upgrade to ${assignment}`, () => upgradeTo(chart));
  if (newer) await step(`upgrade to ${path.basename(newer)}`, () => upgradeTo(newer));
  await step("empty preview", () => expectEmpty(project, "preview"));
  await step("destroy", () => destroy(project));

  // What the destroy has kept is in Helm's way.
  const flags = ["--namespace=helms", "--take-ownership"];
  await step("helm install", async () => void (await project.run("helm", "install", "trial", chart, ...flags)));
  await step("takeover", async () => {
    declare({ chart, namespace: "helms" }, { adopt: true });
    const before = await snapshot(cluster, "helms");
    await project.up();
    const changed = changedBetween(before, await snapshot(cluster, "helms"));
    if (changed.length > 0) throw new UserError(`The takeover changed ${changed.join(", ")}.`);
    const count = (kind: string) =>
      plural([...before.keys()].filter((name) => name.startsWith(`${kind} `)).length, kind);
    return `kept ${count("Pod")} and ${count("Secret")}`;
  });
  // Helm's own marks stay, as undeclared values.
  await step("empty preview", () => expectEmpty(project, "preview", ({ action }) => action !== "none"));
}
