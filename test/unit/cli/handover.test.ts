import { without } from "../../../cli/commands/handover";
import { pulumiKubernetesObject, pulumiKubernetesPatch } from "../../../provider/stored/pulumi-kubernetes";

test("nothing that stays refers to a resource that is handed over", () => {
  const references = ["old", "other"];
  const dependant = { urn: "dependant", type: "aws:s3:Bucket", parent: "old", deletedWith: "old" };
  const resources = [
    { urn: "other", type: "test:index:App" },
    { urn: "old", type: "kubernetes:core/v1:Service", parent: "other" },
    { ...dependant, dependencies: references, replaceWith: references, propertyDependencies: { a: references } },
  ];
  const remaining = without(resources, new Set(["old"]));
  expect(JSON.stringify(remaining)).not.toContain('"old"');
  expect(remaining[1]).toMatchObject({ parent: "other", dependencies: ["other"], replaceWith: ["other"] });
});

test("a patch is handed over under a kind that allows no adoption", () => {
  const patch = {
    urn: "urn:pulumi:s::p::t::dns",
    type: "kubernetes:core/v1:ConfigMapPatch",
    id: "ns/coredns",
    custom: true,
  };
  expect(pulumiKubernetesObject(patch)).toBeUndefined();
  expect(pulumiKubernetesPatch(patch)).toMatchObject({
    kind: "ConfigMapPatch",
    namespace: "ns",
    name: "coredns",
    resource: "dns",
  });
});
