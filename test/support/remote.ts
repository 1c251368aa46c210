// A Node program that reaches kubesteady as Python, Go and YAML programs do: through the plugin, with no import.
import * as fs from "node:fs";
import * as path from "node:path";
import { newProject } from "./project";

/** What a generated SDK comes down to. */
export const REMOTE_CLASSES = `const pulumi = require("@pulumi/pulumi");
const remote = (type, outputs) =>
  class extends pulumi.ComponentResource {
    constructor(name, args, opts) {
      super("kubesteady:index:" + type, name, { ...Object.fromEntries(outputs.map((key) => [key])), ...args }, opts, true);
    }
  };
const Manifests = remote("Manifests", ["names", "objects"]);
const [KubeObject, Patch] = ["KubeObject", "Patch"].map((type) =>
  remote(type, ["name", "namespace", "uid", "object", "metadata", "spec", "status"]));
`;

export const USE_PLUGIN = "plugins: { providers: [{ name: kubesteady, path: node_modules/kubesteady/plugin }] }\n";

/** A project like any other, whose `remote` sets a program that uses the plugin. */
export async function newPluginProject(config = {}, files = {}) {
  const stack = await newProject(config, files);
  fs.appendFileSync(path.join(stack.project.folder, "Pulumi.yaml"), USE_PLUGIN);
  return { ...stack, remote: (body) => stack.project.write({ "index.js": REMOTE_CLASSES + body }) };
}
