// Real Pulumi projects, run by the real CLI against this checkout's build.
import * as fs from "node:fs";
import * as path from "node:path";
import { dump, load } from "js-yaml";
import { Project } from "../../dist/sandbox/project";
import { Space } from "./cluster";
import { QUICK } from "./quick";
import { speltOut } from "./stored";

export const ROOT = path.resolve(__dirname, "../..");

const HEAD = `const pulumi = require("@pulumi/pulumi");
const { KubeObject, Manifests, getObject } = require("kubesteady");
`;

/** Gives a project the stack dev, with a namespace of its own. */
export async function withStack(project, config = {}) {
  const space = await Space.create();
  const file = path.join(project.folder, "Pulumi.dev.yaml");
  const own = fs.existsSync(file) ? load(fs.readFileSync(file, "utf8")).config : {};
  const quick = Object.fromEntries(Object.entries(QUICK).map(([key, value]) => [`kubesteady:${key}`, value]));
  fs.writeFileSync(file, dump({ config: { ...quick, ...own, "kubesteady:namespace": space.name, ...config } }));
  await project.run("pulumi", "stack", "init", "dev");
  return {
    space,
    project,
    /** Sets a JavaScript program. */
    program: (body) => project.write({ "index.js": HEAD + body }),
    pulumi: (...args) => project.attempt("pulumi", args),
    cli: (line, env = {}) => project.attempt("kubesteady", line.split(" "), env),
    async plan(...args) {
      return JSON.parse(await project.run("kubesteady", "preview", "--format=json", ...args));
    },
    outputs: async () => JSON.parse(await project.run("pulumi", "stack", "output", "--json")),
    /** Everything that the backend has stored about the project, history and backups too. */
    stored: () =>
      project
        .run("sh", "-c", 'find "$0/state" -type f -path "*/$1/*" -exec cat {} +', process.env.SANDBOX, nameOf(project))
        .then(speltOut),
  };
}

const nameOf = (project) => /^name: (.*)/m.exec(fs.readFileSync(path.join(project.folder, "Pulumi.yaml"), "utf8"))[1];

export function newProject(config = {}, files = {}) {
  const project = Project.create(process.env.SANDBOX, { ...process.env }, files);
  const options = "index.ts" in files ? "" : "  options: { typescript: false }\n";
  project.write({ "Pulumi.yaml": `name: ${path.basename(project.folder)}\nruntime:\n  name: nodejs\n${options}` });
  return withStack(project, config);
}

/** The objects that a plan acts on, as `action name`. */
export const actions = ({ objects }) =>
  objects.filter(({ action }) => action !== "none").map(({ action, name }) => `${action} ${name}`);

/** The exit code of a failed `pulumi up`, which is 255 in older versions. */
export const FAILED = { asymmetricMatch: (code) => code === 1 || code === 255 };

/** JavaScript source for a value. */
export const js = (value) => JSON.stringify(value);
