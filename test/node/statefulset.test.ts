import * as fs from "node:fs";
import * as path from "node:path";
import { eventually } from "../support/cluster";
import { change, started } from "../support/containers";
import { configMap } from "../support/manifests";
import {
  answerOf,
  app,
  appService,
  containerIds,
  image,
  podsIn,
  SERVE,
  underRequests,
  volumeFor,
} from "../support/node";
import { claimTemplate } from "../support/volumes";

const set = (options = {}) => app({ kind: "StatefulSet", ...options });
const imagesIn = async (space) => (await podsIn(space)).map(({ spec }) => spec.containers[0].image);

test.concurrent("its data lasts through growth, a rollout and a replacement", async () => {
  const world = await started([]);
  const { space, stack } = world;
  const folder = await volumeFor(space, "data-web-0");
  const database = ({ size = "1Gi", version = 1, serviceName = "web" }) => [
    set({
      version,
      script: `echo start v$VERSION >> /data/log; ${SERVE} wait`,
      container: { volumeMounts: [{ name: "data", mountPath: "/data" }] },
      spec: { serviceName, volumeClaimTemplates: [claimTemplate("data", size, space.name)] },
    }),
    appService(),
  ];
  const claim = () => space.get({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data-web-0" } });
  await stack.declare(...database({})).up();
  const { uid } = (await claim()).metadata;

  const { failed } = await underRequests(space, async () => {
    const grown = await change(world, ...database({ size: "2Gi" }));
    expect(grown).toMatchObject({ plan: { action: "replace", rollout: false }, survivors: 1 });
  });
  expect(failed).toBe(0);
  const rolled = await change(world, ...database({ size: "2Gi", version: 2 }));
  expect(rolled).toMatchObject({ plan: { action: "update", rollout: true }, survivors: 0 });
  const replaced = await change(world, ...database({ size: "2Gi", version: 3, serviceName: "other" }));
  expect(replaced).toMatchObject({ plan: { action: "replace", rollout: true }, survivors: 0, running: 1 });

  expect(await claim()).toMatchObject({ metadata: { uid }, spec: { resources: { requests: { storage: "2Gi" } } } });
  await stack.destroy();
  expect(fs.readFileSync(path.join(folder, "log"), "utf8")).toBe("start v1\nstart v2\nstart v3\n");
  expect((await claim()).metadata.deletionTimestamp).toBeUndefined();
});

describe("after a failed up", () => {
  const FAST = { giveUpAfter: 2 };

  test.concurrent.each([
    ["a bad image", { version: 9 }],
    ["a crash", { script: "exit 1" }],
  ])("the fix for %s replaces the stuck pod, and the plan names it", async (_fault, fault) => {
    const { space, stack } = await started([set({ replicas: 2 }), appService()], FAST);
    const healthy = await containerIds(space, "apps.kubernetes.io/pod-index=0");
    await expect(stack.declare(set({ replicas: 2, ...fault }), appService()).up()).rejects.toThrow("web-1");

    stack.config.onFailure = "rollback";
    const [plan] = await stack.declare(set({ replicas: 2, version: 2 }), appService()).preview();
    expect(plan.notes).toEqual([expect.stringMatching(/^Pod web-1 /)]);
    expect(await containerIds(space, "apps.kubernetes.io/pod-index=0")).toEqual(healthy);
    await stack.converge();
    expect(await imagesIn(space)).toEqual([image(2), image(2)]);
    await eventually(async () => expect(await answerOf(space)).toBe("v2"));
  });

  test.concurrent("a revert replaces only the stuck pod", async () => {
    const world = await started([set({ replicas: 2 })], FAST);
    await expect(world.stack.declare(set({ replicas: 2, version: 9 })).up()).rejects.toThrow("web-1");
    expect(await change(world, set({ replicas: 2 }))).toMatchObject({ survivors: 1, running: 2 });
  });

  test.concurrent.each(["OrderedReady", "Parallel"])(
    "the fix for a first up lands, with the policy %s",
    async (podManagementPolicy) => {
      const world = await started([], FAST);
      const version = (n) => set({ replicas: 2, version: n, spec: { podManagementPolicy } });
      await expect(world.stack.declare(version(9)).up()).rejects.toThrow("web-");
      world.stack.config.giveUpAfter = 60;
      expect(await change(world, version(1))).toMatchObject({ running: 2 });
    },
  );

  test.concurrent("a rollback does not go to what had failed", async () => {
    const { space, stack } = await started([set(), configMap("other", { n: "1" })], FAST);
    await expect(stack.declare(set({ version: 9 }), configMap("other", { n: "1" })).up()).rejects.toThrow("web-0");
    stack.config.onFailure = "rollback";
    await expect(stack.declare(set({ version: 8 }), configMap("other", { n: "2" })).up()).rejects.toThrow(
      /Put back: ConfigMap[^]*StatefulSet .* had failed too/,
    );
    expect((await space.template(set())).spec.containers[0].image).toBe(image(8));
    await stack.declare(set({ version: 2 })).converge();
    expect(await imagesIn(space)).toEqual([image(2)]);
  });
});
