// The opt-in ways to restart pods, each against the same preview without it.
import type { KubeDocument } from "../../core/model";
import type { Bench, Scenarios } from "../bench";
import { pulumiProject } from "../contenders";
import { preview, unchanged } from "../measure";
import { makeObjects } from "../objects";

/** 1,000 objects, of which each Deployment reads its ConfigMap and has a version label on its pods. */
function versioned(namespace: string, { value = "value", version = "1" } = {}): KubeDocument[] {
  return makeObjects(1000, namespace).map((object) => {
    if (object.kind === "ConfigMap") return { ...object, data: { key: value } };
    if (object.kind !== "Deployment") return object;
    const { name, labels = {} } = object.metadata;
    const containers = [{ name: "app", image: "nginx:1.27", envFrom: [{ configMapRef: { name } }] }];
    const template = { metadata: { labels: { ...labels, version } }, spec: { containers } };
    return { ...object, spec: { selector: { matchLabels: labels }, template } };
  });
}

async function deployed(bench: Bench, settings: object) {
  const namespace = await bench.namespace();
  const program = `new (require("kubesteady").Manifests)("all", { objects, wait: false, ...${JSON.stringify(settings)} });`;
  const project = await pulumiProject(bench.sandbox, program, versioned(namespace));
  await project.up();
  return (edit?: Parameters<typeof versioned>[1]) => () => {
    project.write({ "objects.json": JSON.stringify(versioned(namespace, edit)) });
    return edit ? preview(project) : unchanged(project);
  };
}

export const RESTARTS: Scenarios = {
  async restarts(bench) {
    const rules = [{ labels: ["^version$"], withNextRollout: true }];
    const [on, off] = [await deployed(bench, { restartOnConfigChange: true, rules }), await deployed(bench, {})];
    const edits = {
      "nothing changed": undefined,
      "250 ConfigMaps changed": { value: "changed" },
      "250 version labels changed": { version: "2" },
    };
    for (const [what, edit] of Object.entries(edits)) {
      const { ratio } = await bench.compare(
        [`Preview 1,000, ${what}, restartOnConfigChange and withNextRollout`, on(edit)],
        [`Preview 1,000, ${what}, without them`, off(edit)],
      );
      bench.target(`restartOnConfigChange and withNextRollout, ${what}: time over that without`, ratio, "at most", 1.2);
    }
  },
};
