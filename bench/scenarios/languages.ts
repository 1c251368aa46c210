// The same 1,000 objects from Python and YAML, through the plugin, beside TypeScript.
import * as path from "node:path";
import { Project } from "../../sandbox/project";
import { findOnPath } from "../../sandbox/tools";
import type { Bench, Scenarios } from "../bench";
import { unchanged } from "../measure";
import { makeObjects } from "../objects";

interface Program {
  /** Pulumi.yaml, after the name. */
  readonly project: string;
  readonly files?: Record<string, string>;
}

const typescript = (source: string): Program => ({
  project: "runtime: nodejs",
  files: {
    "index.ts": `import * as fs from "fs";
      import { Manifests } from "kubesteady";
      new Manifests("all", { ${source}, wait: false });`,
  },
});

const python = (source: string): Program => ({
  project: "runtime: { name: python, options: { virtualenv: venv } }",
  files: {
    "requirements.txt": "pulumi\n",
    "__main__.py": `import json, pulumi_kubesteady\npulumi_kubesteady.Manifests("all", ${source}, wait=False)\n`,
  },
});

const YAML: Program = {
  project: `runtime: yaml
resources:
  all: { type: "kubesteady:Manifests", properties: { files: [all.json], wait: false } }`,
};

/** Objects that the program itself holds have to cross to the plugin. A file's do not. */
const BASELINES = {
  "a file": typescript('files: "all.json"'),
  "the program": typescript('objects: JSON.parse(fs.readFileSync("all.json", "utf8")).items'),
};

const CONTENDERS = [
  { language: "Python", from: "a file", program: python('files=["all.json"]') },
  { language: "Python", from: "the program", program: python('objects=json.load(open("all.json"))["items"]') },
  { language: "YAML", from: "a file", program: YAML },
] as const;

async function deploy(bench: Bench, program: Program): Promise<Project> {
  const items = makeObjects(1000, await bench.namespace());
  const project = Project.create(bench.sandbox.folder, bench.sandbox.env, {
    ...program.files,
    "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  });
  project.write({ "Pulumi.yaml": `name: ${path.basename(project.folder)}\n${program.project}\n` });
  if (!program.files?.["index.ts"]) await project.run("pulumi", "package", "add", "./node_modules/kubesteady/plugin");
  await project.run("pulumi", "stack", "init", "bench");
  await project.up();
  return project;
}

export const LANGUAGES: Scenarios = {
  async languages(bench) {
    const baselines: Partial<Record<keyof typeof BASELINES, Project>> = {};
    for (const { language, from, program } of CONTENDERS) {
      const host = `pulumi-language-${language.toLowerCase()}`;
      if (!findOnPath(host)) {
        console.error(`Not run: ${language}, objects from ${from}. PATH lacks ${host}.`);
        continue;
      }
      const baseline = (baselines[from] ??= await deploy(bench, BASELINES[from]));
      const project = await deploy(bench, program);
      const { ratio } = await bench.compare(
        [`Preview 1,000 from ${from}, ${language}`, () => unchanged(project)],
        [`Preview 1,000 from ${from}, TypeScript`, () => unchanged(baseline)],
      );
      bench.target(`Preview 1,000 from ${from}: ${language}'s time over TypeScript's`, ratio, "at most", 1.3);
    }
  },
};
