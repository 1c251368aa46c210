// A folder of manifests: up, restarts by hand, and destroy, with nothing to report in between.
import { plural } from "../../core/report";
import type { ObjectIdentity } from "../../sdk";
import { Project } from "../project";
import type { Sandbox } from "../sandbox";
import { destroy, expectEmpty, PROJECT_FILE, SETTINGS, step } from "./steps";

export async function tryManifests({ folder, env }: Sandbox, manifests: string): Promise<void> {
  const project = Project.create(folder, env, {
    "Pulumi.yaml": PROJECT_FILE,
    "index.js": `const { Manifests } = require("kubesteady");
      exports.objects = new Manifests("all", { files: "manifests/**", ${SETTINGS} }).objects;`,
  });
  await project.run("ln", "-s", manifests, "manifests");

  await project.run("pulumi", "stack", "init", "trial");
  await step("up", async () => void (await project.run("pulumi", "up", "--yes")));
  const objects = JSON.parse(await project.run("pulumi", "stack", "output", "objects", "--json")) as ObjectIdentity[];
  const workloads = objects.filter(({ apiVersion, kind }) => apiVersion === "apps/v1" && kind !== "ReplicaSet");
  await step(`empty preview of ${plural(objects.length, "object")}`, () => expectEmpty(project, "preview"));
  await step("clean drift report", () => expectEmpty(project, "drift"));
  await step(`restart of ${plural(workloads.length, "workload")}`, async () => {
    for (const { kind, name, namespace } of workloads)
      await project.run("kubectl", "rollout", "restart", `${kind}/${name}`, `--namespace=${namespace}`);
  });
  await step("empty preview", () => expectEmpty(project, "preview"));
  await step("destroy", () => destroy(project));
}
