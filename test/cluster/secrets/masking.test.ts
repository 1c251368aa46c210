import * as pulumi from "@pulumi/pulumi";
import { configMap, envOf, secret, web } from "../../support/manifests";
import { installWidgets } from "../../support/operator";
import { APP, deployed, paths } from "../../support/stack";
import { speltOut } from "../../support/stored";

describe("secrets", () => {
  const VALUES = ["hunter2-first", "hunter2-second", "hunter2-by-hand", "hunter2 <bad>\nvalue"];
  const expectNoLeak = (...things) => {
    const text = JSON.stringify(things);
    for (const value of VALUES) expect(text).not.toContain(Buffer.from(value).toString("base64"));
    expect(text).not.toContain("hunter2");
  };
  const objects = (value, other = "1") => [
    secret("s", { password: value }),
    web({
      env: [
        { name: "PASSWORD", value: pulumi.secret(value) },
        { name: "OTHER", value: other },
      ],
      container: { args: [`--other=${other}`, pulumi.secret(value)] },
    }),
  ];

  test("changed, drifted and removed values are masked, and their neighbours are not", async () => {
    const { space, stack } = await deployed(objects(VALUES[0]));
    const changed = await stack.declare(...objects(VALUES[1], "2")).converge();
    expect(changed[1].changes).toMatchObject([
      { path: `${APP}.args`, before: ["--other=1", "[secret]"], after: ["--other=2", "[secret]"] },
      { path: `${APP}.env[name=PASSWORD].value`, before: "[secret]", after: "[secret]" },
      { path: `${APP}.env[name=OTHER].value`, before: "1", after: "2" },
    ]);
    await space.editContainer({ env: envOf(`PASSWORD=${VALUES[2]}`) });
    await space.patch(
      { stringData: { password: VALUES[2], extra: VALUES[2] }, metadata: { annotations: { copy: `is ${VALUES[1]}` } } },
      "kubectl-edit",
      secret("s", {}),
    );
    const [drift, reverted] = [await stack.drift(), await stack.converge()];
    expect(drift.flatMap(({ changes }) => paths(changes))).toEqual([
      "data.password",
      `${APP}.env[name=PASSWORD].value`,
    ]);
    const state = stack.plainState();
    expectNoLeak(changed, drift, reverted, state, await stack.declare(web()).converge(), stack.plainState());
  });

  test("the server's complaints and a last-applied annotation do not carry them", async () => {
    const { space, stack } = await deployed([], { adopt: true, builtinRules: false });
    await space.kubectl("apply -f -", secret("s", { password: VALUES[0] }));
    const plans = await stack.declare(...objects(VALUES[1])).converge();
    expect(plans[0].kept).toMatchObject([{ path: expect.stringContaining("last-applied"), value: "[secret]" }]);
    const invalid = [
      web({ metadata: { labels: { a: pulumi.secret(VALUES[3]) } } }),
      web({ metadata: { labels: { a: pulumi.secret("hunter2\u00a0\x1b\v\u{e0001}pasted") } } }),
      web({ pod: { dnsPolicy: pulumi.secret(VALUES[0]) } }),
      web({ replicas: pulumi.secret(VALUES[0]) }),
      web({ env: [{ name: "A", value: pulumi.secret(VALUES[0]), typo: 1 }, ...envOf("A=$(A)")] }),
      { ...secret("s", undefined), data: { password: VALUES[3] } },
      secret("s", { password: [VALUES[0]] }),
    ];
    for (const manifest of invalid) {
      const error = await stack
        .declare(manifest)
        .up()
        .catch((e) => e);
      expect(error.message).toMatch(/^(Deployment|Secret) /);
      expectNoLeak(error.message);
    }
    expectNoLeak(plans, stack.plainState());
  });
});

describe("a secret that is dropped", () => {
  const withSecrets = () => [
    web({ env: [{ name: "A", value: pulumi.secret("hunter2-env") }] }),
    configMap("c", { plain: "1", hidden: pulumi.secret("hunter2-data") }),
  ];
  const without = () => [web(), configMap("c", { plain: "2" })];

  test.each([true, false])("while its set is renamed is not shown, with a readable state: %s", async (exportable) => {
    const { stack } = await deployed(withSecrets());
    Object.assign(stack, { exportable, program: { renamed: { objects: without() } } });
    const plans = await stack.converge();
    expect(plans.flatMap(({ changes }) => paths(changes))).toEqual(
      expect.arrayContaining(["data.hidden", `${APP}.env[name=A]`]),
    );
    expect(JSON.stringify(stack.reported)).not.toContain("hunter2");
  });

  test("after the up that added it was killed is not shown", async () => {
    const { space, stack } = await deployed(without());
    await expect(stack.declare(...withSecrets()).up({ killAt: "app" })).rejects.toThrow("killed");
    await stack.declare(...without()).converge();
    expect((await space.get(configMap("c"))).data).toEqual({ plain: "2" });
    expect(JSON.stringify(stack.reported)).not.toContain("hunter2");
  });
});

test.each([
  ["that this up includes", undefined],
  ["that --target leaves out", ["app"]],
])("a condition or event that quotes the Secret of a resource %s is masked", async (_which, target) => {
  const { space, stack } = await deployed([]);
  const { widget } = await installWidgets(space, { status: true });
  stack.program = {
    password: { manifest: secret("s", { password: "hunter2-other" }) },
    app: { objects: [widget({ size: 1 })] },
  };
  await stack.up();
  const conditions = [{ type: "Ready", status: "False", message: "login with hunter2-other failed" }];
  await space.patch({ status: { conditions } }, "operator", widget({}), "/status");
  const { uid } = (await space.get(widget({}))).metadata;
  const event = { apiVersion: "v1", kind: "Event", metadata: { name: "e" }, type: "Warning", reason: "Denied" };
  await space.create({ ...event, involvedObject: { uid, namespace: space.name }, message: "hunter2-other is wrong" });
  // Long enough for a progress line.
  stack.program.app = { objects: [widget({ size: 2 })], wait: true, timeout: 14 };
  await expect(stack.up({ target })).rejects.toThrow(/login with \[secret\] failed[^]*Denied: \[secret\] is wrong/);
  expect(stack.said).toContainEqual(expect.stringMatching(/Waiting for .*login with \[secret\] failed/));
  expect(speltOut(JSON.stringify([stack.said, stack.state.get("app")]))).not.toContain("hunter2");
});

test("the keys of a map that is secret as a whole are masked too", async () => {
  const objects = (key) => [
    configMap("c", pulumi.secret({ [key]: "1" })),
    secret("s", pulumi.secret({ [key]: "1" })),
    web({ metadata: { annotations: pulumi.secret({ [key]: "1" }) } }),
  ];
  const { stack } = await deployed(objects("hunter2-first"));
  expect(await stack.declare(...objects("hunter2-second")).converge()).toHaveLength(3);
  const error = await stack
    .declare(...objects("hunter2 invalid"))
    .up()
    .catch((e) => e);
  expect(error.message).toContain("[secret]");
  expect(JSON.stringify([stack.reported, error.message])).not.toContain("hunter2");
});
