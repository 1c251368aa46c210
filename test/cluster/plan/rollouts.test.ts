import { web } from "../../support/manifests";
import { deployed } from "../../support/stack";

test("paused Deployments and OnDelete strategies do not roll, and resuming does", async () => {
  const objects = (image, paused) => [
    web({ image, spec: { paused } }),
    ...["StatefulSet", "DaemonSet"].map((kind) => web({ kind, image, spec: { updateStrategy: { type: "OnDelete" } } })),
  ];
  const { space, stack } = await deployed(objects("nginx:1", false), { wait: true });
  await stack.declare(...objects("nginx:1", true)).converge();
  expect((await stack.declare(...objects("nginx:2", true)).converge()).map(({ rollout }) => rollout)).toEqual([
    false,
    false,
    false,
  ]);
  expect(await space.revision()).toBe(1);
  expect(await stack.declare(...objects("nginx:2", false)).converge()).toMatchObject([
    { rollout: true, changes: [{ path: "spec.paused", rollout: true }] },
  ]);
  expect(await space.revision()).toBe(2);
});
