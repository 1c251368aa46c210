import { cluster } from "../../support/cluster";
import { job, web } from "../../support/manifests";
import { deployed } from "../../support/stack";
import { denying } from "../../support/webhook";

const ingress = (name, ...hosts) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata: { name },
  spec: { rules: hosts.map((host) => ({ host: `${host}.example.com` })) },
});

describe("a webhook that refuses two Ingresses with one host", () => {
  async function guarded(...objects) {
    const { space, stack } = await deployed(objects);
    await denying(space, objects[0], async ({ object }) => {
      const others = (await cluster.list(object, { namespace: space.name })).filter(
        ({ metadata }) => metadata.name !== object.metadata.name,
      );
      const taken = others.flatMap(({ spec }) => spec.rules.map(({ host }) => host));
      return object.spec.rules.some(({ host }) => taken.includes(host)) ? "the host is taken" : undefined;
    });
    return stack;
  }
  const unchecked = (plans) => plans.filter(({ unverified }) => unverified).map(({ name }) => name);

  test.each([
    [
      "to another",
      [ingress("a", "one", "moves"), ingress("b", "two")],
      [ingress("b", "two", "moves"), ingress("a", "one")],
      ["b"],
    ],
    ["to a new one", [ingress("a", "one", "moves")], [ingress("b", "moves"), ingress("a", "one")], ["b"]],
    [
      "along a chain",
      [ingress("a", "one"), ingress("b", "two"), ingress("c", "three")],
      [ingress("c", "two"), ingress("b", "one"), ingress("a", "new")],
      ["c", "b"],
    ],
  ])("lets a host move %s", async (_where, before, after, names) => {
    const stack = await guarded(...before);
    expect(unchecked(await stack.declare(...after).converge())).toEqual(names);
  });

  test("lets a host move to a resource that comes later", async () => {
    const stack = await guarded(ingress("a", "one", "moves"));
    stack.program = { app: { objects: [ingress("a", "one")] }, later: { manifest: ingress("b", "moves") } };
    expect(unchecked(await stack.converge())).toEqual(["b"]);
  });

  test.each([
    ["a swap", [ingress("a", "two"), ingress("b", "one")]],
    ["a host that nothing gives up", [ingress("a", "one", "more"), ingress("b", "two", "one")]],
  ])("still stops the preview of %s", async (_what, after) => {
    const stack = await guarded(ingress("a", "one"), ingress("b", "two"));
    await expect(stack.declare(...after).preview()).rejects.toThrow("the host is taken");
  });

  test.each(["preview", "up"])("makes the %s of a rename say how to do it", async (command) => {
    const stack = await guarded(ingress("old", "one"));
    await expect(stack.declare(ingress("new", "one"))[command]()).rejects.toThrow(
      /the host is taken.* place of Ingress \S+old.*remove the old object in one up/,
    );
  });
});

describe("a webhook that denies only dry runs", () => {
  const noDryRuns = ({ dryRun }) => (dryRun ? "no dry runs here" : undefined);

  test("is passed with the rule that the error names, by a create, an update and a Patch", async () => {
    const { space, stack } = await deployed([web()]);
    await denying(space, web(), noDryRuns);
    stack.declare(web({ image: "nginx:2" }), web({ name: "new" }));
    await expect(stack.up()).rejects.toThrow("{ match: { kind: Deployment }, dryRun: false }");
    stack.config.rules = [{ match: { kind: "Deployment" }, dryRun: false }];
    stack.program.extra = { patch: { ...web(), spec: { minReadySeconds: 1 } } };
    const unverified = "a rule has dryRun: false";
    expect(await stack.converge()).toMatchObject([
      { name: "web", rollout: true, unverified },
      { name: "new", action: "create", unverified },
    ]);
  });

  test("lets nothing be deleted for a replacement", async () => {
    const suspended = (image) => job({ image, spec: { suspend: true } });
    const { space, stack } = await deployed([suspended("a:1")], { rules: [{ dryRun: false }] });
    await denying(space, job(), noDryRuns);
    await expect(stack.declare(suspended("a:2")).up()).rejects.toThrow("delete it with kubectl");
    expect(await space.get(job())).toBeDefined();
  });
});
