import { render } from "../../../cli/commands/render";
import { parseManifests } from "../../../core/sources/yaml";
import { folderWith } from "../../support/files";
import { configMap, podTemplate, widgets } from "../../support/manifests";

const hashed = (data, annotations = { "kustomize.config.k8s.io/needs-hash": "true" }) =>
  configMap("foo", data, { annotations });

async function rendered(items) {
  const folder = folderWith({ "all.json": { apiVersion: "v1", kind: "List", items } });
  const text = await render([folder], { namespace: "default", showSecrets: true });
  return parseManifests(text, "output").map(({ manifest }) => manifest);
}

test.each([
  ["merge", {}, { foo: "bar" }],
  ["replace", { other: "1" }, { foo: "bar" }],
])("behavior %s is hashed on the result, in any order", async (behavior, extra, data) => {
  const objects = [hashed(data, { "kustomize.config.k8s.io/behavior": behavior }), hashed({ foo: "old", ...extra })];
  for (const order of [objects, objects.toReversed()])
    expect(await rendered(order)).toEqual([configMap("foo-798k5k7g9f", { foo: "bar" })]);
  await expect(rendered([objects[0]])).rejects.toThrow("has no other of that name");
});

test("references are rewritten in pod specs inside custom resources, and a role's by what it grants", async () => {
  const role = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    metadata: { name: "r" },
    rules: ["configmaps", "services"].map((kind) => ({ resources: [kind], resourceNames: ["foo"] })),
  };
  const [, widget, granted] = await rendered([
    hashed({ foo: "bar" }),
    widgets("g").widget({
      groups: [{ template: podTemplate({ pod: { volumes: [{ name: "foo", configMap: { name: "foo" } }] } }) }],
    }),
    role,
  ]);
  expect(widget.spec.groups[0].template.spec.volumes[0].configMap.name).toBe("foo-798k5k7g9f");
  expect(granted.rules.map(({ resourceNames }) => resourceNames[0])).toEqual(["foo-798k5k7g9f", "foo"]);
});
