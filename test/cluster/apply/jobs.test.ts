import { eventually } from "../../support/cluster";
import { configMap, job, secret } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

const VERBS = ["get", "list", "create", "patch", "delete"];
const migration = (image, spec = {}) => job({ image, spec: { backoffLimit: 0, ...spec } });
const vanishing = (image) => migration(image, { ttlSecondsAfterFinished: 0 });
const gone = (space) => eventually(async () => expect(await space.get(job())).toBeUndefined());

describe("a Job that deletes itself", () => {
  test("fails the up if it failed, without permission to watch, and then runs again", async () => {
    const { space, stack } = await deployed([], { wait: true });
    stack.config.kubeconfig = await space.account([
      { apiGroups: ["", "batch"], resources: ["jobs", "configmaps"], verbs: VERBS },
    ]);
    stack.program = { migrate: { manifest: vanishing("crash") }, app: { manifest: configMap("next") } };
    await expect(stack.up()).rejects.toThrow(/task: failed: BackoffLimitExceeded.* The next up runs it again\./);
    expect(await space.get(configMap("next"))).toBeUndefined();
    await gone(space);
    expect(await stack.preview()).toContainEqual(
      expect.objectContaining({ action: "create", notes: [expect.stringContaining("runs again")] }),
    );

    stack.program.migrate.manifest = vanishing("busybox:1");
    await stack.up();
    await gone(space);
    await stack.expectEmpty();
  });

  test("is not done if it vanishes unseen, and has its declared TTL again after a timeout", async () => {
    const { space, stack } = await deployed([], { wait: true, timeout: 1 });
    await expect(stack.declare(vanishing("broken")).up()).rejects.toThrow("not ready after 1 s");
    expect((await space.get(job())).spec.ttlSecondsAfterFinished).toBe(0);
    expect(await stack.preview()).toMatchObject([{ action: "none", changes: [] }]);

    stack.config.timeout = 60;
    const up = expect(stack.up()).rejects.toThrow("task: failed: it was deleted");
    await eventually(async () => expect((await space.get(job())).spec.ttlSecondsAfterFinished).toBe(120));
    await space.delete(job());
    await up;
  });
});

test("the longer TTL that a killed run left on a Job is put back, even under onDrift: fail", async () => {
  const { space, stack } = await deployed([vanishing("broken")], { onDrift: "fail" });
  await space.patch({ spec: { ttlSecondsAfterFinished: 120 } }, "kubesteady", job());
  await stack.converge();
  expect((await space.get(job())).spec.ttlSecondsAfterFinished).toBe(0);
});

test("a Job that failed runs again at the next up, unless nobody waits for it", async () => {
  const { space, stack } = await deployed([], { wait: true });
  await expect(stack.declare(migration("crash")).up()).rejects.toThrow(/BackoffLimitExceeded.*exit code 1/);
  const first = await space.get(job());
  expect(await stack.preview()).toMatchObject([
    { action: "replace", rollout: false, notes: ["It has failed, so it runs again."] },
  ]);
  await expect(stack.up()).rejects.toThrow("BackoffLimitExceeded");
  expect((await space.get(job())).metadata.uid).not.toBe(first.metadata.uid);
  stack.config.wait = false;
  await stack.up();
  await stack.expectEmpty();
});

test("a failure shows the end of the container's log, without the stack's or the pod's secrets", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig, wait: true });
  await space.create(secret("theirs", { password: "someone-elses" }));
  const failing = migration("crash");
  failing.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: "theirs" } }];
  // The sandbox runs no containers, so the proxy answers for the kubelet.
  proxy.intercept = ({ url }, response) =>
    url.includes("/log?") &&
    !!response.end("connecting with someone-elses\n\x1b[31mrefused\x1b[0m for the-stacks-own\n");
  const error = await stack
    .declare(secret("ours", { token: "the-stacks-own" }), failing)
    .up()
    .catch((thrown) => thrown);
  expect(error.message.split("\n").slice(1)).toEqual([
    expect.stringMatching(/^The end of the log of container app in pod task-/),
    "  | connecting with [secret]",
    "  | refused for [secret]",
  ]);
});
