import * as pulumi from "@pulumi/pulumi";
import { getObject, KubeObject, Manifests, Provider } from "../../../sdk";
import * as k8s from "../../../sdk/k8s";
import { providerSettings } from "../../../sdk/provider";
import { Resolver } from "../../../sdk/resolver";
import { configMap } from "../../support/manifests";
import { component, declared, mocked, valueOf } from "../../support/mocks";

const child = (name, opts) => new k8s.core.v1.ConfigMap(name, { metadata: { name } }, opts);
const namespaceOf = (name, opts) => valueOf(child(name, opts).metadata.namespace);
const pulumiKubernetesProvider = () => new (class extends pulumi.ProviderResource {})("kubernetes", "old");

afterEach(() => jest.restoreAllMocks());

test("a Provider reaches resources through every form of the options, and the nearest wins", async () => {
  const inputs = await mocked();
  const [outer, inner] = ["outer", "inner"].map((namespace) => new k8s.Provider(namespace, { namespace }));
  const top = component("top", { providers: [outer, pulumiKubernetesProvider()] });
  const nested = component("nested", { parent: top, providers: { kubernetes: inner } });
  const namespaces = await Promise.all([
    namespaceOf("a", { parent: component("between", { parent: top }) }),
    namespaceOf("b", { parent: nested }),
    namespaceOf("c", { parent: nested, provider: outer }),
    namespaceOf("d", { parent: child("parent", { provider: inner }) }),
    namespaceOf("e", { parent: component("single", { provider: inner }) }),
    namespaceOf("f", { parent: nested, kubesteady: { namespace: "own" } }),
    valueOf(getObject({ apiVersion: "v1", kind: "ConfigMap", name: "c" }, { parent: nested }).metadata.namespace),
  ]);
  expect(namespaces).toEqual(["outer", "inner", "outer", "inner", "inner", "own", "inner"]);
  expect(Object.keys(inputs)).not.toContain("outer");
});

test("a Provider can be among a component's args, and a dependency, beside its own parent's other children", async () => {
  await mocked();
  const top = component("top", {});
  const provider = new Provider("p", { namespace: "shop" }, { parent: top });
  const parent = new pulumi.ComponentResource("test:index:App", "app", { provider }, { parent: top });
  expect(await namespaceOf("a", { parent, provider, dependsOn: provider })).toBe("shop");
}, 5000);

test("a Provider's rules add to the resource's, and its kubeconfig does not take the stack's context", async () => {
  const inputs = await mocked({ config: { "kubesteady:context": "dev", "kubesteady:timeout": "5" } });
  const provider = new Provider("p", { kubeconfig: "other", ignoreLabels: ["a"], enableServerSideApply: true });
  const { program } = await declared(inputs, new Manifests("m", { objects: [], ignoreLabels: ["b"] }, { provider }));
  expect(program).toMatchObject({ ownSettings: { ignoreLabels: ["a", "b"] }, ownKubeconfig: true });
  expect(program.stackSettings).toEqual({ timeout: 5 });
});

test.each([
  [{ renderYamlToDirectory: "out" }, 'Provider "p": renderYamlToDirectory is not supported'],
  [{ cluster: "other" }, "Give a context"],
  [{ namspace: "a" }, "Did you mean namespace?"],
])("a Provider with %j is refused", async (args, message) => {
  await mocked();
  await expect(providerSettings({ provider: new Provider("p", args) }, new Resolver())).rejects.toThrow(message);
});

test("a resource of pulumi-kubernetes under our Provider is refused, unless it has one of its own", async () => {
  await mocked();
  const parent = component("app", { providers: [new Provider("p")] });
  const release = (opts) =>
    new (class extends pulumi.CustomResource {})("kubernetes:helm.sh/v3:Release", "r", {}, opts);
  expect(() => release({ parent })).toThrow("cannot use kubesteady's Provider");
  expect(await valueOf(release({ parent, provider: pulumiKubernetesProvider() }).id)).toBe("r-id");
});

test("the option kubesteady on a component moves nothing, and warns once", async () => {
  await mocked();
  const warn = jest.spyOn(jest.requireActual("@pulumi/pulumi/log"), "warn").mockResolvedValue(undefined);
  const parent = component("app", { kubesteady: { namespace: "shop" } });
  const other = new KubeObject("b", { manifest: configMap("b") }, { parent });
  expect(await Promise.all([namespaceOf("a", { parent }), valueOf(other.namespace)])).toEqual(["default", "default"]);
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/no effect on "app".*Provider/), parent]]);
});
