import { configMap, web } from "../../support/manifests";
import { installWidgets } from "../../support/operator";
import { isWrite, proxied } from "../../support/proxy";
import { APP, deployed, TestStack } from "../../support/stack";

test("a write that ends otherwise than its dry run gets a warning", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([web()], { kubeconfig: proxy.kubeconfig });
  // As a webhook would that acts on real writes only.
  proxy.intercept = async (request, response) => {
    if (!isWrite(request)) return false;
    const mutated = JSON.parse(request.body.replace("nginx:2", "mirror/nginx:2"));
    delete mutated.metadata.resourceVersion;
    const stored = await space.apply(mutated, "kubesteady");
    return !!response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(stored));
  };
  await stack.declare(web({ image: "nginx:2" })).up();
  expect(stack.said).toEqual([expect.stringContaining(`did not end up as planned at ${APP}.image`)]);
  await stack.expectEmpty();
});

/** A stack behind a proxy, and a way to act between its plan and its first write. */
async function racing(objects, config = {}) {
  const proxy = await proxied();
  const { space, stack } = await deployed(objects, { kubeconfig: proxy.kubeconfig, ...config });
  const beforeTheWrite = (act) => {
    let acting;
    proxy.intercept = async (request) => void (isWrite(request) && (await (acting ??= act())));
  };
  return { proxy, space, stack, beforeTheWrite };
}

const labelled = () => web({ replicas: 1, metadata: { labels: { team: "a" } } });

test("a hotfix that lands before the write stops an up whose plan had no rollout", async () => {
  const { space, stack, beforeTheWrite } = await racing([web({ replicas: 1 })]);
  beforeTheWrite(() => space.kubectl("set image deployment/web app=nginx:hot"));
  await expect(stack.declare(labelled()).up()).rejects.toThrow(
    /now needs a rollout that the plan did not show: .*image \(drift by kubectl-set\)/,
  );
  expect((await space.container()).image).toBe("nginx:hot");
});

test("a milder difference from the plan is carried out, and printed", async () => {
  const { space, stack, beforeTheWrite } = await racing([web({ replicas: 1 })]);
  beforeTheWrite(() => space.patch({ spec: { replicas: 2 } }, "kubectl-edit"));
  await stack.declare(labelled()).up();
  expect(stack.said).toEqual([expect.stringContaining("also changes spec.replicas (drift by kubectl-edit)")]);
  await stack.expectEmpty();
});

test("of two stacks that create one object at once, the later is refused", async () => {
  const { space, stack, beforeTheWrite } = await racing([]);
  const other = new TestStack({ namespace: space.name }).declare(configMap("c", { from: "other" }));
  beforeTheWrite(() => other.up());
  await expect(stack.declare(configMap("c")).up()).rejects.toThrow(`belongs to the stack ${other.name}`);
  await other.expectEmpty();
});

describe("an object whose status is written between any two requests", () => {
  async function busy() {
    const { proxy, space, stack } = await racing([]);
    const { widget } = await installWidgets(space, { status: true });
    await stack.declare(widget({ size: 1, old: [1, null] })).up();
    let beat = 0;
    const tick = () => space.patch({ status: { beat: ++beat } }, "operator", widget({}), "/status");
    proxy.intercept = async ({ method }) => void (method === "PATCH" && (await tick()));
    return { proxy, space, stack, widget, tick };
  }

  test("is updated all the same", async () => {
    const { space, stack, widget } = await busy();
    await stack.declare(widget({ size: 2 }, { labels: { "a/b": "1" } })).converge();
    expect(await space.get(widget({}))).toMatchObject({ metadata: { labels: { "a/b": "1" } } });
    expect((await space.get(widget({}))).spec).toEqual({ size: 2 });
  });

  test("loses nothing that someone writes meanwhile", async () => {
    const { proxy, space, stack, widget, tick } = await busy();
    let editing;
    proxy.intercept = async (request) => {
      if (request.method === "PATCH") await tick();
      if (isWrite(request)) await (editing ??= space.patch({ spec: { theirs: 1 } }, "kubectl-edit", widget({})));
    };
    await stack.declare(widget({ size: 2 })).up();
    expect((await space.get(widget({}))).spec).toEqual({ size: 2, theirs: 1 });
  });
});
