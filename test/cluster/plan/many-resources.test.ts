// One Pulumi resource for each object. Pulumi plans them one by one, so each request adds a round trip to the run.
import { configMap } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

const names = Array.from({ length: 40 }, (_, index) => `c${index}`);
const oneEach = () => Object.fromEntries(names.map((name) => [name, { manifest: configMap(name) }]));

test("many new resources share their reads, and each still gets its dry run", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
  stack.program = oneEach();
  proxy.requests.length = 0;
  expect((await stack.preview()).map(({ action }) => action)).toEqual(names.map(() => "create"));
  const count = (pattern) => proxy.requests.filter(({ method, url }) => pattern.test(`${method} ${url}`)).length;
  expect(count(/^GET .*\/configmaps\/c\d+/)).toBe(16);
  expect(count(new RegExp(`^GET /api/v1/namespaces/${space.name}$`))).toBe(1);
  expect(count(/dryRun/)).toBe(40);
});

test.each([
  ["was there all along", undefined],
  ["appears after the names were listed", "c30"],
])("someone else's object is not overwritten if it %s", async (_title, after) => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig });
  const create = () => space.create(configMap("c39", { key: "theirs" }));
  let creating = after ? undefined : await create();
  proxy.intercept = ({ url }) => void (url.includes(`/configmaps/${after}?`) && (creating ??= create()));
  stack.program = oneEach();
  await expect(stack.up()).rejects.toThrow(/c39.*exists/);
  expect((await space.get(configMap("c39"))).data).toEqual({ key: "theirs" });
});

test("with adopt, an object that appears during the up is shown as adopted", async () => {
  const proxy = await proxied();
  const { space, stack } = await deployed([], { kubeconfig: proxy.kubeconfig, adopt: true });
  let creating;
  proxy.intercept = ({ url }) =>
    void (url.includes("/configmaps/c25?") && (creating ??= space.create(configMap("c39"))));
  stack.program = oneEach();
  expect((await stack.up()).find(({ name }) => name === "c39").action).toBe("adopt");
});
