import { unique } from "../../support/cluster";
import { envOf, podTemplate, secret, web, widgets } from "../../support/manifests";
import { APP, deployed, paths } from "../../support/stack";

test("a managers rule covers only what those managers wrote", async () => {
  const { space, stack } = await deployed([web()], { rules: [{ managers: ["keel*"], fields: [`${APP}.image`] }] });
  await space.editContainer({ image: "nginx:keel" }, "keel-agent");
  await stack.declare(web({ replicas: 2 })).converge();
  expect((await space.container()).image).toBe("nginx:keel");
  await space.editContainer({ image: "nginx:hand" });
  await stack.converge();
  expect((await space.container()).image).toBe("nginx:1");
});

test("a managers rule still holds after we rewrite the atomic list around the value", async () => {
  const { crd, widget } = widgets(unique());
  const version = (value) => widget({ template: podTemplate({ env: envOf(`A=${value}`) }) });
  const { space, stack } = await deployed([crd, version(1)], { rules: [{ managers: ["keel"] }] });
  await space.patch(
    [{ op: "replace", path: "/spec/template/spec/containers/0/image", value: "nginx:keel" }],
    "keel",
    version(1),
  );
  expect(await stack.declare(crd, version(2)).converge()).toMatchObject([{ rollout: "unknown" }]);
  await stack.declare(crd, version(3)).converge();
  expect((await space.template(version(3))).spec.containers).toMatchObject([
    { image: "nginx:keel", env: envOf("A=3") },
  ]);
});

test("`in` and `match` narrow a rule, and a resource's rules add to the stack's", async () => {
  const { space, stack } = await deployed([web()], {
    rules: [
      { in: "template", annotations: ["^a$"] },
      { match: { name: "api" }, annotations: ["^b$"] },
    ],
  });
  await space.patch({
    metadata: { annotations: { a: "1", b: "1", c: "1" } },
    spec: { template: { metadata: { annotations: { a: "1" } } } },
  });
  stack.program.app.ignoreAnnotations = ["^c$"];
  const [{ kept }] = await stack.preview();
  expect(paths(kept.filter(({ reason }) => reason === "undeclared"))).toEqual([
    "metadata.annotations.a",
    "metadata.annotations.b",
  ]);
  expect(stack.changed).toBe(false);
});

test("a create-only value counts once, and again when the rule goes", async () => {
  const version = (at, replicas = 1) => [web({ replicas, annotations: { at } }), secret("s", { token: `token-${at}` })];
  const { space, stack } = await deployed(version("1"), {
    rules: [{ annotations: ["^at$"], fields: ["stringData.token"], createOnly: true }],
  });
  await stack.declare(...version("2")).expectEmpty();
  expect(await stack.declare(...version("3", 2)).converge()).toMatchObject([{ rollout: false }]);
  expect((await space.template()).metadata.annotations).toEqual({ at: "1" });
  stack.config.rules = [];
  expect(await stack.converge()).toHaveLength(2);
  expect((await space.template()).metadata.annotations).toEqual({ at: "3" });
});

test("what others add is kept and reported, and the suggested rule silences it", async () => {
  const { space, stack } = await deployed([web()]);
  await space.patch(
    { spec: { template: { spec: { dnsPolicy: "Default", containers: [{ name: "sidecar", image: "envoy" }] } } } },
    "mesh",
  );
  const [{ kept }] = await stack.declare(web({ image: "nginx:2" })).converge();
  expect(paths(kept).sort()).toEqual(["spec.template.spec.containers[name=sidecar]", "spec.template.spec.dnsPolicy"]);
  expect((await space.template()).spec.containers).toHaveLength(2);
  stack.config.rules = kept.map(({ suggestion }) => suggestion.rule);
  await stack.expectEmpty();
});
