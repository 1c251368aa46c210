import * as pulumi from "@pulumi/pulumi";
import { UNKNOWN } from "../../../core/model/json";
import { build } from "../../../sdk/build";
import { manySources } from "../../../sdk/sources/gather";
import { configMap, web } from "../../support/manifests";

async function transformed(objects, transform) {
  const definition = manySources("app", { objects, transform, namespace: "shop" }, () => undefined);
  const surroundings = { urn: "urn", stackName: "s", protect: false, preview: true, stackSettings: {}, rules: [] };
  return (await build(definition, surroundings)).program.objects;
}
const withPassword = () => configMap("db", { user: "ann", password: pulumi.secret("hunter2-long") });

test("it edits an object in place, returns another, or leaves it out", async () => {
  const objects = await transformed([configMap("edit"), configMap("swap"), configMap("drop")], (object) => {
    if (object.metadata.name === "drop") return null;
    if (object.metadata.name === "swap") return configMap("other", { a: pulumi.output("1") });
    object.data = { b: "2" };
  });
  expect(objects.map(({ manifest }) => [manifest.metadata.name, manifest.data])).toEqual([
    ["edit", { b: "2" }],
    ["other", { a: "1" }],
  ]);
});

test("a content hash is that of the edited object", async () => {
  const hashed = (data) => ({
    ...configMap("c", data),
    metadata: { name: "c", annotations: { "kustomize.config.k8s.io/needs-hash": "true" } },
  });
  const [edited] = await transformed([hashed({ a: "1" })], (object) => void (object.data.a = "2"));
  const [written] = await transformed([hashed({ a: "2" })], undefined);
  expect(edited.manifest.metadata.name).toBe(written.manifest.metadata.name);
});

test.each([
  ["stays where it is, and an unrelated edit is public", (o) => void (o.data.port = "80"), ["password"]],
  ["is moved", (o) => void (o.data = { moved: o.data.password }), ["moved"]],
  ["is encoded", (o) => void (o.data.hex = Buffer.from(o.data.password).toString("hex")), ["password", "hex"]],
  ["goes through a copy", (o) => structuredClone(o), ["password"]],
  ["is added", (o) => void (o.data.token = pulumi.secret("t")), ["password", "token"]],
])("a secret stays secret when it %s", async (_what, transform, keys) => {
  const [{ secrets }] = await transformed([withPassword()], transform);
  expect(secrets).toEqual(keys.map((key) => ["data", key]));
});

test("a secret stays secret when it is carried to another object, or its list item moves", async () => {
  let password;
  const env = [{ name: "TOKEN", value: pulumi.secret("t") }];
  const [, copy, workload] = await transformed([withPassword(), configMap("copy"), web({ env })], (object) => {
    if (object.metadata.name === "db") password = object.data.password;
    if (object.metadata.name === "copy") object.data.url = `db://${password}`;
    object.spec?.template.spec.containers.unshift({ name: "first", image: "proxy" });
  });
  expect(copy.secrets).toEqual([["data", "url"]]);
  expect(workload.secrets).toEqual([["spec", "template", "spec", "containers", 1, "env", 0, "value"]]);
});

test.each([
  [(o) => JSON.parse(o.data.password), /^transform of ConfigMap db \(objects\[0\]\) failed: .*\[secret\]/],
  [() => "yes", /^transform of ConfigMap db .* must return an object/],
  [(o) => void delete o.kind, /^transform of ConfigMap db .*: the object has no kind/],
  [(o) => void (o.metadata.name = o.data.password), /puts a secret value into the name/],
  [() => null, /left out every object/],
  ["upper-case", /transform must be a function/],
])("a fault in it is named: %#", async (transform, message) => {
  await expect(transformed([withPassword()], transform)).rejects.toThrow(message);
});

test("what it builds on an unknown value is unknown", async () => {
  const objects = [configMap("c", { host: pulumi.output(pulumi.unknown) })];
  const [{ manifest }] = await transformed(objects, (o) => void (o.data.url = `https://${o.data.host}`));
  expect(manifest.data).toEqual({ host: UNKNOWN, url: UNKNOWN });
});
