import { OutputReader } from "../../../core/helm/render/output";
import { configMap, job, widgets } from "../../support/manifests";

const read = (notice, files) => {
  const printed = files.map(([file, object]) => `---\n# Source: shop/${file}\n${JSON.stringify(object)}\n`);
  return new OutputReader({ files: new Map() }, "prod")
    .read(notice + printed.join(""))
    .map(({ role, manifest }) => `${role} ${manifest.metadata.name}`);
};
const hook = (events, metadata = { name: "task" }) => [
  "templates/hook.yaml",
  { ...job(), metadata: { ...metadata, annotations: { "helm.sh/hook": events } } },
];

test("what Helm prints before the manifests is skipped", () => {
  const notice =
    "Pulled: r/shop:1.0.0_a\nDigest: sha256:00\nr/shop:1.0.0_a contains an underscore.\n\nOCI: tags: [differ\n";
  expect(read(notice, [["templates/a.yaml", configMap("a")]])).toEqual(["object a"]);
});

test("a CRD that two subcharts bring counts once", () => {
  const { crd } = widgets("a");
  const other = { ...crd, metadata: { ...crd.metadata, labels: { from: "b" } } };
  expect(
    read("", [
      ["charts/a/crds/w.yaml", crd],
      ["charts/b/crds/w.yaml", other],
    ]),
  ).toEqual([`crd ${crd.metadata.name}`]);
});

test.each([
  [" Pre-Install , post-delete", ["hook task"]],
  ["pre-upgrade,test", ["hook task"]],
  ["test", []],
  ["pre-rollback", ["hook task"]],
  ["pre-install,at-noon", []],
  ["crd-install", ["crd task"]],
])("the events %j are read as Helm reads them", (events, expected) => {
  expect(read("", [hook(events)])).toEqual(expected);
});

test("a hook may have a generated name", () => {
  expect(read("", [hook("pre-install", { generateName: "task-" })])).toEqual(["hook task-"]);
});
