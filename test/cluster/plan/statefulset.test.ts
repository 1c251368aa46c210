import { cluster, eventually, READ_ONLY, unique, READ_ONLY } from "../../support/cluster";
import { claim, web } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { deployed, RESTARTED_AT } from "../../support/stack";
import { claimTemplate as template, provision } from "../../support/volumes";

const database = (volumeClaimTemplates, more = {}) =>
  web({
    kind: "StatefulSet",
    spec: { volumeClaimTemplates, persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } },
    ...more,
  });
const SET = database([]);
const uidsOf = async (space, kind) =>
  (await cluster.list({ apiVersion: "v1", kind }, { namespace: space.name })).map(({ metadata }) => metadata.uid);
const claimNamed = (name) => ({ ...claim(), metadata: { name } });
const sizeOf = async (space, name) => (await space.get(claimNamed(name))).spec.resources.requests.storage;

test("a larger claim template keeps the pods, and grows the claims whose class allows it", async () => {
  const [elastic, fixed] = [unique(), unique()];
  const sized = (size, more) => database([template("data", size, elastic), template("logs", size, fixed)], more);
  const { space, stack } = await deployed([], { wait: true });
  await provision(space, "data-web-0", elastic, true);
  await provision(space, "logs-web-0", fixed, false);
  await stack.declare(sized("1Gi")).up();
  await space.stamp({ [RESTARTED_AT]: "noon" }, "kubectl-rollout", SET);
  await eventually(async () => {
    const { status } = await space.get(SET);
    expect(status).toMatchObject({
      observedGeneration: 2,
      currentRevision: status.updateRevision,
      availableReplicas: 1,
    });
    for (const name of ["data-web-0", "logs-web-0"])
      expect((await space.get(claimNamed(name))).status.phase).toBe("Bound");
  });
  const before = [await uidsOf(space, "Pod"), await uidsOf(space, "PersistentVolumeClaim")];
  const notes = [
    expect.stringContaining("pods keep running"),
    expect.stringContaining("data-web-0 will grow from 1Gi to 2Gi"),
    expect.stringMatching(/logs-web-0 will stay at 1Gi: .* does not allow volume expansion/),
  ];

  stack.declare(sized("2Gi")).config.kubeconfig = await space.account(READ_ONLY);
  expect(await stack.preview()).toMatchObject([{ action: "replace", rollout: false, notes }]);
  delete stack.config.kubeconfig;
  expect(await stack.converge()).toMatchObject([{ action: "replace", rollout: false, notes }]);
  expect([await sizeOf(space, "data-web-0"), await sizeOf(space, "logs-web-0")]).toEqual(["2Gi", "1Gi"]);

  // The stamp is still its writer's, so a later edit keeps it too.
  await stack.declare(sized("2Gi", { metadata: { labels: { team: "db" } } })).converge();
  expect((await space.template(SET)).metadata.annotations).toEqual({ [RESTARTED_AT]: "noon" });
  expect([await uidsOf(space, "Pod"), await uidsOf(space, "PersistentVolumeClaim")]).toEqual(before);
  const { managedFields } = (await space.get(SET)).metadata;
  expect(managedFields.map(({ manager }) => manager)).toContain("kubectl-rollout");
});

test("a stamp that lands between the plan and the replacement is kept", async () => {
  const proxy = await proxied();
  const sized = (size) => database([template("data", size)], { replicas: 0 });
  const { space, stack } = await deployed([sized("1Gi")], { kubeconfig: proxy.kubeconfig });
  proxy.intercept = async ({ url }) => {
    if (url.includes("persistentvolumeclaims")) await space.stamp({ [RESTARTED_AT]: "noon" }, "kubectl-rollout", SET);
  };
  await stack.declare(sized("2Gi")).up();
  expect((await space.template(SET)).metadata.annotations).toEqual({ [RESTARTED_AT]: "noon" });
});

test("the plan says when the pods cannot stay, or the claims cannot follow", async () => {
  const plain = (templates, more) => web({ kind: "StatefulSet", spec: { volumeClaimTemplates: templates }, ...more });
  const { stack } = await deployed([plain([template("data", "2Gi")])], { wait: true });
  expect(await stack.declare(plain([template("data", "1Gi")])).preview()).toMatchObject([
    { rollout: false, notes: [expect.anything(), expect.stringContaining("a claim cannot shrink")] },
  ]);
  expect(await stack.declare(plain([template("data", "3Gi")], { image: "nginx:2" })).preview()).toMatchObject([
    {
      rollout: true,
      notes: [expect.stringContaining("pods roll as in an update"), expect.stringContaining("only a bound")],
    },
  ]);
  expect(await stack.declare(plain([template("data", "2Gi"), template("more", "1Gi")])).preview()).toMatchObject([
    { action: "replace", rollout: true, rolloutReason: "a running pod cannot get another claim" },
  ]);
});

describe("with whenScaled: Delete", () => {
  const scaled = (spec) =>
    web({
      kind: "StatefulSet",
      spec: {
        volumeClaimTemplates: [template("data", "1Gi")],
        persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" },
        ...spec,
      },
    });

  test.each([
    ["fewer replicas", { replicas: 1 }, false, "data-web-1"],
    ["another first ordinal", { replicas: 2, ordinals: { start: 1 } }, true, "data-web-0"],
  ])(
    "%s shows the claim that goes as a delete, and is refused for a retained one",
    async (_change, spec, rollout, name) => {
      const { stack } = await deployed([scaled({ replicas: 2 })]);
      expect(await stack.declare(scaled(spec)).preview()).toMatchObject([
        { name: "web", rollout },
        { name, action: "delete" },
      ]);
      stack.config.rules = [{ match: { name }, retain: true }];
      await expect(stack.up()).rejects.toThrow(`${name}, which is retained`);
    },
  );
});

test("a claim template does not change while a partition holds pods at an old revision", async () => {
  const canary = (image, storage) =>
    web({
      kind: "StatefulSet",
      image,
      spec: { volumeClaimTemplates: [template("data", storage)], updateStrategy: { rollingUpdate: { partition: 1 } } },
    });
  const { stack } = await deployed([canary("nginx:1", "1Gi")], { wait: true });
  await expect(stack.declare(canary("nginx:2", "2Gi")).up()).rejects.toThrow(
    "forget the revision that its partition holds",
  );
  await stack.declare(canary("nginx:2", "1Gi")).up();
  await expect(stack.declare(canary("nginx:2", "2Gi")).up()).rejects.toThrow(
    "forget the revision that its partition holds",
  );
});

describe("a broken pod on an old revision", () => {
  const set = (options = {}) => web({ kind: "StatefulSet", ...options });
  const NAMED = [expect.stringMatching(/^Pod web-0 has not become ready/)];

  async function stuck(options = {}) {
    const world = await deployed([set({ image: "broken", ...options })]);
    await eventually(async () => expect(await world.space.kubectl("get pods")).toContain("ImagePullBackOff"));
    world.stack.config.wait = true;
    return world;
  }

  test("is named by the plan of the fix, and replaced", async () => {
    const { stack } = await stuck();
    expect(await stack.declare(set()).converge()).toMatchObject([{ rollout: true, notes: NAMED }]);
  });

  test("is replaced for a fix that a Patch makes", async () => {
    const { space, stack } = await deployed([], { wait: true });
    await space.create(set({ image: "broken" }));
    await eventually(async () => expect(await space.kubectl("get pods")).toContain("ImagePullBackOff"));
    const { selector, ...spec } = set().spec;
    stack.program = { fix: { patch: { ...set(), spec } } };
    expect(await stack.converge()).toMatchObject([{ rollout: true, notes: NAMED }]);
  });

  test("is replaced when the StatefulSet is created again around it", async () => {
    const { stack } = await stuck({ spec: { podManagementPolicy: "Parallel" } });
    expect(await stack.declare(set()).converge()).toMatchObject([
      { action: "replace", notes: expect.arrayContaining(NAMED) },
    ]);
  });

  test("stays without the permission to delete it, and a later up replaces it", async () => {
    const { space, stack } = await stuck();
    const kubeconfig = await space.account([...READ_ONLY, { apiGroups: ["apps"], resources: ["*"], verbs: ["*"] }]);
    stack.program.app = { objects: [set()], kubeconfig };
    await expect(stack.up()).rejects.toThrow(/Pod .*web-0: .*cannot delete.*Grant that permission/);
    expect(await stack.declare(set()).up()).toMatchObject([
      { action: "none", rollout: true, notes: expect.arrayContaining(NAMED) },
    ]);
    await stack.expectEmpty();
  });

  test("is left alone if it has served and still runs, and the failed wait says to delete it", async () => {
    const { space, stack } = await deployed([set()], { wait: true });
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "web-0" } };
    const lastTransitionTime = new Date(Date.now() + 60_000).toISOString();
    await space.patch(
      { status: { conditions: [{ type: "Ready", status: "False", lastTransitionTime }] } },
      "kubelet",
      pod,
      "/status",
    );
    await eventually(async () => expect((await space.get(set())).status.readyReplicas).toBeUndefined());
    stack.config.timeout = 3;
    await expect(stack.declare(set({ image: "nginx:2" })).up()).rejects.toThrow("pod web-0 is on an old revision");
  });

  test("is left alone below a partition", async () => {
    const { space, stack } = await stuck();
    const spec = { updateStrategy: { rollingUpdate: { partition: 1 } } };
    stack.config.wait = false;
    expect((await stack.declare(set({ spec })).up())[0].notes).toBeUndefined();
    expect(await space.kubectl("get pods")).toContain("ImagePullBackOff");
  });
});
