// The read-only questions, each against `kubesteady drift` on the same stack.
import type { Cluster } from "../../core/kube";
import type { Scenarios } from "../bench";
import { PROGRAMS } from "../contenders";
import type { Command } from "../measure";
import { makeRules } from "../objects";

/** The benchmark's cluster runs no Deployment controller, so this leaves what three rollouts would have. */
async function addRevisions(cluster: Cluster, namespace: string): Promise<void> {
  const deployments = await cluster.list({ apiVersion: "apps/v1", kind: "Deployment" }, { namespace });
  const replicaSets = deployments.flatMap(({ apiVersion, kind, metadata: { name, uid } }) =>
    [1, 2, 3].map((revision) => {
      const labels = { app: name };
      const containers = [{ name: "app", image: `nginx:1.${24 + revision}` }];
      const metadata = {
        name: `${name}-${revision}`,
        namespace,
        annotations: { "deployment.kubernetes.io/revision": `${revision}` },
        ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
      };
      const template = { metadata: { labels }, spec: { containers } };
      return {
        apiVersion,
        kind: "ReplicaSet",
        metadata,
        spec: { replicas: 0, selector: { matchLabels: labels }, template },
      };
    }),
  );
  await Promise.all(replicaSets.map((replicaSet) => cluster.create(replicaSet, false)));
}

export const INSPECTION: Scenarios = {
  async inspect(bench) {
    const { project, namespace } = await bench.deployed(PROGRAMS.set, 1000);
    await addRevisions(bench.cluster, namespace);
    await project.run("pulumi", "config", "set", "kubesteady:rules", JSON.stringify(makeRules(20)));
    const cli =
      (...args: string[]) =>
      (): Command => ({ project, line: ["kubesteady", ...args] });
    for (const args of [["explain", "deploy/app-0"], ["rules"], ["history"]]) {
      const { ratio } = await bench.compare(
        [`kubesteady ${args[0]}, 1,000 objects`, cli(...args)],
        [`kubesteady drift, 1,000 objects, beside ${args[0]}`, cli("drift")],
      );
      bench.target(`${args[0]}: time over that of drift`, ratio, "at most", 1.3);
    }
  },
};
