// A StatefulSet is created again around its pods when its claim templates change. Any step of that may be the last.
import { cluster, eventually } from "../../support/cluster";
import { envOf, web } from "../../support/manifests";
import { fail, isWrite, proxied } from "../../support/proxy";
import { deployed, RESTARTED_AT } from "../../support/stack";
import { claimTemplate } from "../../support/volumes";

const database = (size, more = {}) =>
  web({
    kind: "StatefulSet",
    container: { volumeMounts: [{ name: "data", mountPath: "/data" }] },
    spec: {
      volumeClaimTemplates: [claimTemplate("data", size)],
      persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" },
    },
    ...more,
  });
const SET = database("");
const list = (space, kind, apiVersion = "v1") => cluster.list({ apiVersion, kind }, { namespace: space.name });
const uids = async (space) =>
  [...(await list(space, "Pod")), ...(await list(space, "PersistentVolumeClaim"))].map(({ metadata }) => metadata.uid);
const settled = (space) =>
  eventually(async () => {
    const { status, metadata } = await space.get(SET);
    expect(status).toMatchObject({ observedGeneration: metadata.generation, updatedReplicas: 3, availableReplicas: 3 });
  });

/** Scaled and stamped by others. From the request that `isLast` picks on, the cluster does not answer. */
async function interruptGrowth(isLast, { reachesServer = false, isKilled = false } = {}) {
  const proxy = await proxied();
  const { space, stack } = await deployed([database("1Gi")], {
    kubeconfig: proxy.kubeconfig,
    timeout: 10,
    onDrift: "fail",
  });
  await space.stamp({ [RESTARTED_AT]: "noon" }, "kubectl-rollout", SET);
  await space.kubectl("scale statefulset/web --replicas=3");
  await settled(space);
  const [before, state] = [await uids(space), structuredClone(stack.state)];

  let isDown = false;
  proxy.intercept = async (request, response, forward) => {
    if (!isDown && !(isWrite(request) && isLast(request))) return false;
    if (!isDown && reachesServer) await forward();
    isDown = true;
    return fail(response, 503, "ServiceUnavailable", "later", { "retry-after": "0" });
  };
  await expect(stack.declare(database("2Gi")).up()).rejects.toThrow("is unavailable");
  proxy.intercept = undefined;
  if (isKilled) stack.state = state;
  return { space, stack, before };
}
const isCreate = ({ method }) => method === "POST";

test.each([
  ["before the delete", ({ method }) => method === "DELETE", {}],
  ["between the delete and the create", isCreate, {}],
  ["there, with no state saved", isCreate, { isKilled: true }],
  ["with the reply to the create", isCreate, { reachesServer: true }],
  ["with that reply, and no state saved", isCreate, { reachesServer: true, isKilled: true }],
  ["before the saved copy is deleted", ({ method, url }) => method === "DELETE" && url.includes("saved"), {}],
])("after an up that ends %s, the next restores what was live, with the same pods", async (_when, isLast, options) => {
  const { space, stack, before } = await interruptGrowth(isLast, options);
  expect((await stack.converge()).filter(({ rollout }) => rollout)).toEqual([]);
  await settled(space);
  const [set, ...others] = await list(space, "StatefulSet", "apps/v1");
  expect(others).toEqual([]);
  expect(set.spec).toMatchObject({
    replicas: 3,
    volumeClaimTemplates: [claimTemplate("data", "2Gi")].map(({ spec }) => ({ spec: { resources: spec.resources } })),
  });

  // The stamp and the size are still their writers', so a later edit keeps them.
  await stack.declare(database("2Gi", { metadata: { labels: { team: "db" } } })).converge();
  expect((await space.template(SET)).metadata.annotations).toEqual({ [RESTARTED_AT]: "noon" });
  expect(await uids(space)).toEqual(before);
});

test("while its pods have no StatefulSet, it is not removed, and the change can be undone", async () => {
  const { space, stack, before } = await interruptGrowth(isCreate);
  await expect(stack.destroy()).rejects.toThrow("was deleted around its pods by an up that did not finish");
  await stack.declare(database("1Gi")).converge();
  await settled(space);
  expect(await uids(space)).toEqual(before);
});

test("a field that comes with the larger volumes is ours, and goes when it is dropped", async () => {
  const { space, stack } = await deployed([database("1Gi", { replicas: 0 })]);
  await stack.declare(database("2Gi", { replicas: 0, env: envOf("A=1") })).converge();
  expect(stack.said).toEqual([]);
  await stack.declare(database("2Gi", { replicas: 0 })).converge();
  expect((await space.template(SET)).spec.containers[0].env).toBeUndefined();
});

test("a policy that refuses the saved copy is named as such in the plan", async () => {
  const proxy = await proxied();
  const { stack } = await deployed([database("1Gi", { replicas: 0 })], { kubeconfig: proxy.kubeconfig });
  const denial = 'admission webhook "replicas.example.com" denied the request: too few replicas';
  proxy.intercept = ({ method, url }, response) =>
    method === "PATCH" && url.includes("saved") && fail(response, 403, "Forbidden", denial);
  await expect(stack.declare(database("2Gi", { replicas: 0 })).preview()).rejects.toThrow(
    /saved in a copy.*too few replicas.*label kubesteady\/saved/,
  );
});
