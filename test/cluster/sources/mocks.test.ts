// Here for the sandbox's helm and kustomize. No request is made.
import { Manifests } from "../../../sdk";
import { folderWith } from "../../support/files";
import { configMap } from "../../support/manifests";
import { declared, mocked, valueOf } from "../../support/mocks";

test("under mocks, a chart and a kustomization are rendered with no cluster", async () => {
  const inputs = await mocked();
  const folder = folderWith({
    "chart/Chart.yaml": { apiVersion: "v2", name: "app", version: "1.0.0" },
    "chart/templates/a.yaml": configMap("{{ .Release.Name }}", { found: "{{ len (lookup `v1` `Secret` `a` `b`) }}" }),
    "base/kustomization.yaml": { resources: ["b.yaml"] },
    "base/b.yaml": configMap("built"),
  });
  const args = { helm: { chart: `${folder}/chart` }, kustomize: `${folder}/base`, kubeconfig: "/no/such/kubeconfig" };
  const set = new Manifests("shop", args);
  expect((await declared(inputs, set)).objects).toMatchObject([configMap("built"), configMap("shop", { found: "0" })]);
  expect(await valueOf(set.names)).toEqual(["built", "shop"]);
});
