import * as path from "node:path";
import { settingNames } from "../../../core/rules";
import { generateSchema } from "../../../plugin/schema/generate";
import { manySources } from "../../../sdk/sources/gather";

const { resources, types } = generateSchema(path.resolve(__dirname, "../../.."));
const resource = (name) => resources[`kubesteady:index:${name}`];
const type = (name) => types[`kubesteady:index:${name}`];
const names = (properties) => Object.keys(properties).sort();

test("the schema has every arg that a resource accepts, but those that are code", () => {
  const sources = manySources("set", {}, () => undefined).sourceArgs.filter(
    (name) => !["cdk8s", "transform"].includes(name),
  );
  expect(names(resource("Manifests").inputProperties)).toEqual([...sources, ...settingNames()].sort());
  for (const { inputProperties, requiredInputs } of ["KubeObject", "Patch"].map(resource)) {
    expect(names(inputProperties)).toEqual(["manifest", ...settingNames()].sort());
    expect(requiredInputs).toEqual(["manifest"]);
  }
});

test("it has the outputs, and nothing private", () => {
  expect(names(resource("Manifests").properties)).toEqual(["names", "objects"]);
  for (const { properties } of ["KubeObject", "Patch"].map(resource))
    expect(names(properties)).toEqual(["metadata", "name", "namespace", "object", "spec", "status", "uid"]);
});

test("Inputs become plain types, unions of words enums, and comments descriptions", () => {
  expect(resource("Manifests").inputProperties).toMatchObject({
    ignoreLabels: { type: "array", items: { type: "string" } },
    rules: { type: "array", items: { $ref: "#/types/kubesteady:index:Rule" } },
    wait: { type: "boolean", description: expect.stringMatching(/^Wait for .* Default: true\.$/) },
  });
  expect(type("OnDrift")).toEqual({ type: "string", enum: [{ value: "fail" }, { value: "revert" }] });
  expect(type("Helm")).toMatchObject({
    required: ["chart"],
    properties: { values: { type: "object", additionalProperties: { $ref: "pulumi.json#/Any" } } },
  });
});

test("a source that takes one or more is a list, of its fullest form", () => {
  expect(resource("Manifests").inputProperties).toMatchObject({
    files: { type: "array", items: { type: "string" } },
    helm: { type: "array", items: { $ref: "#/types/kubesteady:index:Helm" } },
    kustomize: { type: "array", items: { $ref: "#/types/kubesteady:index:Kustomize" } },
  });
});

test("every arg and output is described", () => {
  const groups = [
    ...Object.values(resources).flatMap(({ inputProperties, properties }) => [inputProperties, properties]),
    ...["Helm", "Kustomize", "Rule"].map((name) => type(name).properties),
  ];
  expect(groups.flatMap((group) => names(group).filter((name) => !group[name].description))).toEqual([]);
});
