// The read-only questions, each against `kubesteady drift` on the same stack.
import type { Cluster } from "../../core/kube";
import { dig } from "../../core/model";
import type { JsonObject, KubeDocument } from "../../core/model";
import type { Scenarios } from "../bench";
import { PROGRAMS } from "../contenders";
import type { Command } from "../measure";
import { makeObjects, makeRules } from "../objects";

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: KubeDocument) => [
  { apiVersion, kind, name, uid, controller: true },
];

function setStatus(cluster: Cluster, path: string, status: JsonObject): Promise<unknown> {
  const options = { body: { status }, contentType: "application/merge-patch+json" };
  return cluster.client.request("PATCH", `${path}/status`, options);
}

/** A ready pod, which reads the ConfigMap of its app. */
async function addPod(cluster: Cluster, replicaSet: KubeDocument, app: string): Promise<void> {
  const { name, namespace } = replicaSet.metadata;
  const container = { name: "app", image: "nginx:1.27" };
  const metadata = { name, namespace, labels: { app }, ownerReferences: ownedBy(replicaSet) };
  const spec = { serviceAccountName: app, containers: [{ ...container, envFrom: [{ configMapRef: { name: app } }] }] };
  await cluster.create({ apiVersion: "v1", kind: "Pod", metadata, spec }, false);
  const state = { running: { startedAt: new Date().toISOString() } };
  await setStatus(cluster, `/api/v1/namespaces/${namespace}/pods/${name}`, {
    phase: "Running",
    conditions: [{ type: "Ready", status: "True" }],
    containerStatuses: [{ ...container, imageID: "", ready: true, restartCount: 0, state }],
  });
}

/** The benchmark's cluster runs no Deployment controller, so this leaves what three rollouts would have. */
async function addRollouts(cluster: Cluster, deployment: KubeDocument): Promise<void> {
  const { name, namespace, generation } = deployment.metadata;
  const labels = { app: name };
  for (const revision of [1, 2, 3]) {
    const isLatest = revision === 3;
    const metadata = {
      name: `${name}-${revision}`,
      namespace,
      annotations: { "deployment.kubernetes.io/revision": `${revision}` },
      ownerReferences: ownedBy(deployment),
    };
    const old = { metadata: { labels }, spec: { containers: [{ name: "app", image: `nginx:1.${24 + revision}` }] } };
    const template = isLatest ? dig(deployment, "spec", "template") : old;
    const spec = { replicas: Number(isLatest), selector: { matchLabels: labels }, template };
    const replicaSet = await cluster.create({ apiVersion: "apps/v1", kind: "ReplicaSet", metadata, spec }, false);
    if (isLatest) await addPod(cluster, replicaSet, name);
  }
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await setStatus(cluster, `/apis/apps/v1/namespaces/${namespace}/deployments/${name}`, {
    observedGeneration: generation,
    ...counts,
  });
}

export const INSPECTION: Scenarios = {
  async inspect(bench) {
    const { cluster } = bench;
    const { project, namespace } = await bench.deployed(PROGRAMS.set, 1000);
    const deployments = await cluster.list({ apiVersion: "apps/v1", kind: "Deployment" }, { namespace });
    await Promise.all(deployments.map((deployment) => addRollouts(cluster, deployment)));
    await project.run("pulumi", "config", "set", "kubesteady:rules", JSON.stringify(makeRules(20)));
    const cli =
      (...args: string[]) =>
      (): Command => ({ project, line: ["kubesteady", ...args] });
    const questions: [args: string[], limit: number][] = [
      [["status", "--fail-on=unhealthy,stale"], 1.5],
      [["explain", "deploy/app-0"], 1.3],
      [["rules"], 1.3],
      [["history"], 1.3],
    ];
    for (const [args, limit] of questions) {
      const { ratio } = await bench.compare(
        [`kubesteady ${args[0]}, 1,000 objects`, cli(...args)],
        [`kubesteady drift, 1,000 objects, beside ${args[0]}`, cli("drift")],
      );
      bench.target(`${args[0]}: time over that of drift`, ratio, "at most", limit);
    }

    const rendering = await bench.compare(
      ["kubesteady render, 1,000 objects", cli("render")],
      ["kubesteady preview, 1,000 objects, beside render", cli("preview")],
    );
    bench.target("render: time over that of a preview", rendering.ratio, "at most", 1.2);

    // An import leaves out what a stack manages, so it gets objects of its own, and a new folder each time.
    const unmanaged = await bench.namespace();
    await Promise.all(makeObjects(1000, unmanaged).map((object) => cluster.create(object, false)));
    let runs = 0;
    await bench.time("kubesteady import, 1,000 objects", "40 ms", "quick", () =>
      cli("import", `--namespace=${unmanaged}`, `--out=imported-${runs++}`)(),
    );
  },
};
