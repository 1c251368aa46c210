// A project for each tool.
import * as path from "node:path";
import type { KubeDocument } from "../core/model";
import { Project } from "../sandbox/project";
import type { Sandbox } from "../sandbox/sandbox";
import { findOnPath, installPackage } from "../sandbox/tools";
import { terraformConfig } from "./objects";

export const hasPulumiKubernetes = findOnPath("pulumi-resource-kubernetes") !== undefined;

const READ = `const objects = JSON.parse(require("fs").readFileSync("objects.json", "utf8"));`;
const NOTHING = `const pulumi = require("@pulumi/pulumi");
const provider = { diff: async () => ({ changes: false }), create: async (outs) => ({ id: "1", outs }) };`;

/** One Pulumi resource for each object, as pulumi-kubernetes makes whatever their source. The annotation is its `wait: false`. */
const typedProgram = (module: string) => `const k8s = require("${module}");
  const classOf = ({ apiVersion, kind }) => (apiVersion === "v1" ? k8s.core : k8s.apps).v1[kind];
  const annotations = { "pulumi.com/skipAwait": "true" };
  objects.forEach((o, i) => new (classOf(o))("o" + i, { ...o, metadata: { ...o.metadata, annotations } }));`;

export const PROGRAMS = {
  set: `new (require("kubesteady").Manifests)("all", { objects, wait: false });`,
  separate: `objects.forEach((manifest, i) => new (require("kubesteady").KubeObject)("o" + i, { manifest, wait: false }));`,
  files: `new (require("kubesteady").Manifests)("all", { files: "manifests/**", wait: false });`,
  pulumiKubernetes: typedProgram("@pulumi/kubernetes"),
  typed: typedProgram("kubesteady/k8s"),
  nothingSet: `${NOTHING} new pulumi.dynamic.Resource(provider, "all", { objects: objects.map((o) => JSON.stringify(o)) });`,
  nothingSeparate: `${NOTHING} objects.forEach((o, i) => new pulumi.dynamic.Resource(provider, "o" + i, { object: JSON.stringify(o) }));`,
  // Two secret inputs and one secret output, as each resource of kubesteady has.
  nothingSecret: `${NOTHING} provider.create = async ({ object }) => ({ id: "1", outs: { object } });
    objects.forEach((o, i) => new pulumi.dynamic.Resource(provider, "o" + i, { object: pulumi.secret(JSON.stringify(o)), settings: pulumi.secret("{}") }));`,
};

export async function pulumiProject(
  { folder, env }: Sandbox,
  program: string,
  objects: KubeDocument[],
): Promise<Project> {
  const project = Project.create(folder, env, {
    "index.js": `${READ}\n${program}`,
    "objects.json": JSON.stringify(objects),
  });
  project.write({
    "Pulumi.yaml": `name: ${path.basename(project.folder)}\nruntime: { name: nodejs, options: { typescript: false } }`,
  });
  await project.run("pulumi", "stack", "init", "bench");
  return project;
}

/** A project that reads its objects from these files, and puts those that name no namespace into this one. */
export async function fileProject(
  sandbox: Sandbox,
  namespace: string,
  files: Record<string, string>,
): Promise<Project> {
  const project = await pulumiProject(sandbox, PROGRAMS.files, []);
  project.write(files);
  await project.run("pulumi", "config", "set", "kubesteady:namespace", namespace);
  return project;
}

export async function tofuProject({ folder, env }: Sandbox, count: number, namespace: string): Promise<Project> {
  const project = Project.create(folder, env, { "main.tf.json": JSON.stringify(terraformConfig(count, namespace)) });
  await project.run(
    "tofu",
    "init",
    `-plugin-dir=${path.join(installPackage("terraform-provider-kubernetes=3.1.0"), "plugins")}`,
  );
  return project;
}

export function kubectlProject({ folder, env }: Sandbox, items: KubeDocument[]): Project {
  return Project.create(folder, env, { "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) });
}
