import * as pulumi from "@pulumi/pulumi";
import { envOf, secret, web } from "../../support/manifests";
import { APP, deployed, paths } from "../../support/stack";

describe("secrets", () => {
  const VALUES = ["hunter2-first", "hunter2-second", "hunter2-by-hand", "hunter2 <bad>\nvalue"];
  const expectNoLeak = (...things) => {
    const text = JSON.stringify(things);
    for (const value of VALUES) expect(text).not.toContain(Buffer.from(value).toString("base64"));
    expect(text).not.toContain("hunter2");
  };
  const plainState = (stack) =>
    [...stack.state.values()].flatMap(({ inputs, outputs }) => [inputs, outputs].map(({ __secrets, ...rest }) => rest));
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
    const state = plainState(stack);
    expectNoLeak(changed, drift, reverted, state, await stack.declare(web()).converge(), plainState(stack));
  });

  test("the server's complaints and a last-applied annotation do not carry them", async () => {
    const { space, stack } = await deployed([], { adopt: true, builtinRules: false });
    await space.kubectl("apply -f -", secret("s", { password: VALUES[0] }));
    const plans = await stack.declare(...objects(VALUES[1])).converge();
    expect(plans[0].kept).toMatchObject([{ path: expect.stringContaining("last-applied"), value: "[secret]" }]);
    const invalid = [
      web({ metadata: { labels: { a: pulumi.secret(VALUES[3]) } } }),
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
    expectNoLeak(plans, plainState(stack));
  });
});
