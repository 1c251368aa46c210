import { toSources } from "../../../core/sources/document";
import { KubeObject, Manifests } from "../../../sdk";
import * as k8s from "../../../sdk/k8s";
import { refuseObjectEdits } from "../../../sdk/transformations";
import { configMap, web } from "../../support/manifests";
import { component, declared, mocked } from "../../support/mocks";

const labelled = ({ props, opts }) => ({
  props: { ...props, tags: {}, metadata: { ...props.metadata, labels: { team: "a" } } },
  opts,
});
const when = (test, change) => (args) => (test(args) ? change(args) : undefined);

test.each([
  ["every resource", labelled],
  ["pulumi-kubernetes' type", when(({ type }) => type === "kubernetes:apps/v1:Deployment", labelled)],
  ["our type", when(({ type }) => type.endsWith("kubesteady:apps.v1.Deployment"), labelled)],
  ["the class", when(({ resource }) => k8s.apps.v1.Deployment.isInstance(resource), labelled)],
])("a transformation for %s lands on a typed resource", async (_title, transformation) => {
  const inputs = await mocked();
  const parent = component("app", { transformations: [transformation] });
  const { objects } = await declared(inputs, new k8s.apps.v1.Deployment("web", web(), { parent }));
  expect(objects).toEqual([web({ metadata: { labels: { team: "a" } } })]);
});

test("one that edits in place runs once on each resource, and still reaches the resource's children", async () => {
  const inputs = await mocked();
  const transformations = [({ props }) => void (props.data.count += "I")];
  const parent = new k8s.core.v1.ConfigMap("a", configMap("a", { count: "" }), { transformations });
  const child = new k8s.core.v1.ConfigMap("b", configMap("b", { count: "" }), { parent });
  for (const resource of [parent, child]) expect((await declared(inputs, resource)).objects[0].data.count).toBe("I");
});

test("a KubeObject's transformation is given its args", async () => {
  const inputs = await mocked();
  const transformations = [({ props, opts }) => ({ props: { ...props, namespace: "moved", tags: {} }, opts })];
  const { objects } = await declared(inputs, new KubeObject("c", { manifest: configMap("c") }, { transformations }));
  expect(objects[0].metadata.namespace).toBe("moved");
});

test("one that would edit the objects of a set stops it, and points to transform", async () => {
  await mocked();
  const [resource, sources] = [component("set"), toSources(web(), "objects[0]")];
  await expect(refuseObjectEdits([labelled], resource, sources)).rejects.toThrow(/Deployment web.*`transform`/);
  const tagged = ({ props, opts }) => ({ props: { ...props, tags: {} }, opts });
  await expect(refuseObjectEdits([tagged], resource, sources)).resolves.toBeUndefined();
});

test("retainOnDelete is inherited unless it is turned off, and a transformation's options count", async () => {
  const inputs = await mocked();
  const parent = component("inner", { parent: component("outer", { retainOnDelete: true }) });
  const programOf = async (name, opts) => (await declared(inputs, new Manifests(name, { objects: [] }, opts))).program;
  expect((await programOf("a", { parent })).ownSettings.rules).toEqual([{ retain: true }]);
  expect((await programOf("b", { parent, retainOnDelete: false })).ownSettings.rules).toEqual([]);
  const options = { protect: true, retainOnDelete: true, ignoreChanges: ["objects[*].data"] };
  const transformations = [({ props, opts }) => ({ props, opts: { ...opts, ...options } })];
  expect(await programOf("c", { transformations })).toMatchObject({
    protect: true,
    ownSettings: { rules: [{ fields: ["data"], createOnly: true }, { retain: true }] },
  });
});
