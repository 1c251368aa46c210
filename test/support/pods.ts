import { cluster, eventually } from "./cluster";

/** The uids of a namespace's pods, once the Deployment has finished rolling and its old pods are gone. */
export function settledPods(space, deployment = "web") {
  return eventually(async () => {
    const { metadata, spec, status } = await space.get({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: deployment },
    });
    const { replicas } = spec;
    expect(status).toMatchObject({
      observedGeneration: metadata.generation,
      replicas,
      updatedReplicas: replicas,
      readyReplicas: replicas,
    });
    const pods = await cluster.list({ apiVersion: "v1", kind: "Pod" }, { namespace: space.name });
    expect(pods).toHaveLength(replicas);
    return pods.map((pod) => pod.metadata.uid).sort();
  });
}
