// `npm run trial -- <folder>`: takes a folder of manifests through a whole life in the sandbox.
import * as path from "node:path";
import { isNoteworthy, plural, renderText, UserError } from "../core";
import type { Report } from "../core";
import type { ObjectIdentity } from "../sdk";
import { Project } from "./project";
import { inSandbox } from "./sandbox";

const [given] = process.argv.slice(2);
if (!given) {
  console.error("Name a folder of manifests: npm run trial -- <folder>");
  process.exit(1);
}
// npm runs scripts at the root, and says where it was called.
const manifests = path.resolve(process.env.INIT_CWD ?? ".", given);

inSandbox([], async ({ folder, env }) => {
  const project = Project.create(folder, env, {
    "Pulumi.yaml": "name: trial\nruntime: { name: nodejs, options: { typescript: false } }",
    "index.js": `const { Manifests } = require("kubesteady");
      // The sandbox has no cloud to give a load balancer its address.
      const rules = [{ match: { kind: "Service" }, wait: false }];
      exports.objects = new Manifests("all", { files: "manifests/**", rules, timeout: 120 }).objects;`,
  });
  await project.run("ln", "-s", manifests, "manifests");

  async function step(name: string, work: () => Promise<unknown>): Promise<void> {
    const start = Date.now();
    await work();
    console.log(`ok  ${name} (${((Date.now() - start) / 1000).toFixed(1)} s)`);
  }
  async function expectEmpty(command: "preview" | "drift"): Promise<void> {
    const report = JSON.parse((await project.attempt("kubesteady", [command, "--format=json"])).stdout) as Report;
    if (report.error ?? (report.objects.some(isNoteworthy) || report.resources.length > 0))
      throw new UserError(renderText(report) + (report.error ?? ""));
  }

  await project.run("pulumi", "stack", "init", "trial");
  await step("up", () => project.run("pulumi", "up", "--yes"));
  const objects = JSON.parse(await project.run("pulumi", "stack", "output", "objects", "--json")) as ObjectIdentity[];
  const workloads = objects.filter(({ apiVersion, kind }) => apiVersion === "apps/v1" && kind !== "ReplicaSet");
  await step(`empty preview of ${plural(objects.length, "object")}`, () => expectEmpty("preview"));
  await step("clean drift report", () => expectEmpty("drift"));
  await step(`restart of ${plural(workloads.length, "workload")}`, async () => {
    for (const { kind, name, namespace } of workloads)
      await project.run("kubectl", "rollout", "restart", `${kind}/${name}`, `--namespace=${namespace}`);
  });
  await step("empty preview", () => expectEmpty("preview"));
  await step("destroy", () => project.run("pulumi", "destroy", "--yes", "--skip-preview"));
});
