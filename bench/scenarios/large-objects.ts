// Large CRDs and large ConfigMaps.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { globSync } from "glob";
import type { KubeDocument } from "../../core/model";
import { printManifests } from "../../core/sources";
import type { Project } from "../../sandbox/project";
import type { Bench, Scenarios } from "../bench";
import { fileProject, PROGRAMS, pulumiProject } from "../contenders";
import { preview, unchanged, up } from "../measure";
import { makeCrds, makeDashboards, makeMonitoringStack } from "../monitoring-stack";

function asFiles(objects: KubeDocument[]): Record<string, string> {
  return Object.fromEntries(objects.map((object, index) => [`manifests/${index}.yaml`, printManifests([object])]));
}

function filesIn(folder: string): Record<string, string> {
  const read = (name: string) => fs.readFileSync(path.join(folder, name), "utf8");
  return Object.fromEntries(globSync("**/*.yaml", { cwd: folder }).map((name) => [`manifests/${name}`, read(name)]));
}

function configMap(namespace: string, keys: number, value: string): KubeDocument {
  const data = Object.fromEntries(Array.from({ length: keys }, (_, index) => [`key-${index}`, `${value}-${index}`]));
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings", namespace }, data };
}

/** Base64 of random bytes, as an archive or a key would be. */
function makeRandomData(namespace: string, count: number, bytes: number): KubeDocument[] {
  return Array.from({ length: count }, (_, index) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `random-${index}`, namespace },
    data: { text: randomBytes(bytes * 0.75).toString("base64") },
  }));
}

async function deployedConfigMap(bench: Bench, keys: number) {
  const namespace = await bench.namespace();
  const project = await pulumiProject(bench.sandbox, PROGRAMS.set, [configMap(namespace, keys, "old")]);
  await project.up();
  return { project, namespace };
}

/** The larger of each peak, over a first up and an unchanged preview. */
async function peakMemory(bench: Bench, work: string, project: Project) {
  const samples = [
    await bench.time(`First up, ${work}`, "loopback", "once", () => up(project), false),
    await bench.time(`Preview, ${work}`, "loopback", "once", () => unchanged(project), false),
  ];
  return {
    ofOne: Math.max(...samples.map(({ megabytes }) => megabytes)),
    ofNode: Math.max(...samples.map(({ nodeMegabytes }) => nodeMegabytes)),
  };
}

export const LARGE_OBJECTS: Scenarios = {
  async keys(bench) {
    const [same, edited] = [await deployedConfigMap(bench, 10_000), await deployedConfigMap(bench, 10_000)];
    edited.project.write({ "objects.json": JSON.stringify([configMap(edited.namespace, 10_000, "new")]) });
    const { ratio } = await bench.compare(
      ["Preview 10,000 keys, all changed", () => preview(edited.project)],
      ["Preview 10,000 keys, none changed", () => unchanged(same.project)],
    );
    bench.target("Preview, 10,000 keys changed: time over unchanged", ratio, "at most", 1.5);
  },

  async monitoring(bench) {
    const namespace = await bench.namespace();
    const files = bench.corpus.manifests ? filesIn(bench.corpus.manifests) : asFiles(makeMonitoringStack(namespace));
    const project = await fileProject(bench.sandbox, namespace, files);
    await project.up();
    const small = await deployedConfigMap(bench, 1);
    const { ratio } = await bench.compare(
      ["Preview a monitoring stack", () => unchanged(project)],
      ["Preview one ConfigMap", () => unchanged(small.project)],
    );
    bench.target("Preview, a monitoring stack: time over one ConfigMap", ratio, "at most", 1.25);
    const exported = await project.run("pulumi", "stack", "export");
    const size = Buffer.byteLength(exported) / Buffer.byteLength(Object.values(files).join(""));
    bench.target("Its exported state: size over that of its manifests", size, "at most", 0.4);
  },

  async dashboards(bench) {
    const namespace = await bench.namespace();
    const files = asFiles(makeDashboards(namespace, 100, 1_000_000));
    const project = await fileProject(bench.sandbox, namespace, files);
    const { ofNode } = await peakMemory(bench, "100 ConfigMaps of 1 MB", project);
    bench.target("100 ConfigMaps of 1 MB: peak MB of our processes together", ofNode, "at most", 1500);
  },

  async random(bench) {
    const namespace = await bench.namespace();
    const files = asFiles(makeRandomData(namespace, 100, 1_000_000));
    const project = await fileProject(bench.sandbox, namespace, files);
    const { ofNode } = await peakMemory(bench, "100 ConfigMaps of 1 MB of random text", project);
    bench.target("100 MB that does not compress: peak MB of our processes together", ofNode, "at most", 1500);
  },

  // Last, since the API server stays busy with so many schemas for a while.
  async crds(bench) {
    const namespace = await bench.namespace();
    const files = asFiles(makeCrds(`${namespace}.example.com`, 50, 38));
    const project = await fileProject(bench.sandbox, namespace, files);
    const { ofOne } = await peakMemory(bench, "25 MB of CRDs", project);
    bench.target("25 MB of CRDs: peak MB of any process", ofOne, "at most", 500);
  },
};
