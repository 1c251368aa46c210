import { environmentOf } from "../../../core/merge/repeats";
import { cronJob, envOf, web } from "../../support/manifests";
import { APP, deployed, RESTARTED_AT } from "../../support/stack";

describe("duplicates", () => {
  test("dropping a duplicate loses nothing and rolls nothing", async () => {
    const { space, stack } = await deployed([]);
    const [plan] = await stack.declare(web({ env: envOf("TEST=1", "TEST2=2", "TEST=1") })).converge();
    expect(plan.notes).toEqual([expect.stringContaining(`${APP}.env has duplicate entries for name=TEST`)]);
    const before = await space.template();
    expect(before.spec.containers[0].env).toEqual(envOf("TEST=1", "TEST2=2"));
    expect(await stack.declare(web({ env: envOf("TEST=1", "TEST2=2") })).converge()).toEqual([]);
    expect(await space.template()).toEqual(before);
  });

  test.each([
    [["PATH=/a", "PATH=$(PATH):/b"], { PATH: "/a:/b" }],
    [["A=1", "B=$(A)", "A=2"], { A: "2", B: "1" }],
    [["A=1", "B=$$(A)", "A=2"], { A: "2", B: "$(A)" }],
  ])("%j gives the kubelet's environment, on create and on update", async (pairs, expected) => {
    const env = envOf(...pairs);
    const { space, stack } = await deployed([web({ env })]);
    const environment = async () => environmentOf((await space.container()).env);
    expect(await environment()).toEqual(expected);
    await stack.expectEmpty();
    await space.stamp({ [RESTARTED_AT]: "now" });
    expect(await stack.declare(web({ env, replicas: 2 })).converge()).toMatchObject([{ rollout: false }]);
    await stack.declare(web({ env: envOf("Z=1") })).converge();
    expect(await environment()).toEqual({ Z: "1" });
    await stack.declare(web({ env })).converge();
    expect(await environment()).toEqual(expected);
    expect((await space.template()).metadata.annotations).toEqual({ [RESTARTED_AT]: "now" });
  });

  test("init containers of a CronJob, host aliases, pull secrets and ports may repeat too", async () => {
    const manifest = cronJob();
    const lists = {
      initContainers: [
        {
          name: "init",
          image: "busybox:1",
          env: envOf("A=1", "A=$(A)2"),
          ports: [
            { name: "a", containerPort: 80 },
            { name: "b", containerPort: 80 },
          ],
        },
      ],
      hostAliases: [
        { ip: "127.0.0.1", hostnames: ["a"] },
        { ip: "127.0.0.1", hostnames: ["b"] },
      ],
    };
    const { space, stack } = await deployed([cronJob()]);
    Object.assign(manifest.spec.jobTemplate.spec.template.spec, lists, {
      imagePullSecrets: [{ name: "x" }, { name: "x" }],
    });
    expect((await stack.declare(manifest).converge())[0].notes).toHaveLength(4);
    expect((await space.get(manifest)).spec.jobTemplate.spec.template.spec).toMatchObject({
      ...lists,
      imagePullSecrets: [{ name: "x" }],
    });
    await stack.declare(cronJob()).converge();
    expect((await space.get(manifest)).spec.jobTemplate.spec.template.spec.hostAliases).toBeUndefined();
  });

  test.each([[["A=1", "B=2", "A=3"]], [["A=1", "B=2", "A=$(A)3"]]])(
    "adopting %j rolls nothing, and dropping the name removes every entry",
    async (pairs) => {
      const { space, stack } = await deployed([], { adopt: true });
      const { spec } = await space.create(web({ env: envOf(...pairs) }));
      expect(await stack.declare(web({ env: envOf(...pairs) })).converge()).toMatchObject([
        { action: "adopt", rollout: false, changes: [] },
      ]);
      await stack.declare(web({ replicas: 2, env: envOf(...pairs) })).converge();
      expect(await space.template()).toEqual(spec.template);
      await stack.declare(web({ env: envOf("B=2") })).converge();
      expect((await space.container()).env).toEqual(envOf("B=2"));
    },
  );

  test("a second entry that someone appends for a declared name is drift", async () => {
    const { space, stack } = await deployed([web({ env: envOf("A=1") })]);
    await space.patch([
      { op: "add", path: "/spec/template/spec/containers/0/env/-", value: { name: "A", value: "$(A)2" } },
    ]);
    expect(await stack.converge()).toMatchObject([{ changes: [{ cause: "drift" }] }]);
    expect((await space.container()).env).toEqual(envOf("A=1"));
  });
});
