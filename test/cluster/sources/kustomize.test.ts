import * as fs from "node:fs";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { folderWith } from "../../support/cluster";
import { configMap, web } from "../../support/manifests";
import { deployed } from "../../support/stack";
import { speltOut } from "../../support/stored";

const list = (items) => ({ apiVersion: "v1", kind: "List", items });
// kustomize reads JSON as YAML, where these two are line breaks unless they are escaped.
const escaped = (value) => JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
const kustomization = (objects, more = {}) =>
  folderWith({ "all.json": escaped(list(objects)), "kustomization.yaml": { resources: ["all.json"], ...more } });

async function withPath(folder, work) {
  const { PATH } = process.env;
  process.env.PATH = folder;
  return work().finally(() => (process.env.PATH = PATH));
}

describe("kustomize", () => {
  test("an overlay is built by kustomize, or by kubectl without it, and a missing program is named", async () => {
    const { space, stack } = await deployed([]);
    const folder = kustomization([web({ container: { envFrom: [{ configMapRef: { name: "foo" } }] } })], {
      configMapGenerator: [{ name: "foo", literals: ["foo=bar"] }],
    });
    stack.program.app = { kustomize: folder };
    await stack.converge();
    expect((await space.container()).envFrom).toEqual([{ configMapRef: { name: "foo-798k5k7g9f" } }]);
    const bin = folderWith({ kubectl: `#!/bin/sh\nPATH='${process.env.PATH}' exec kubectl "$@"` });
    fs.chmodSync(path.join(bin, "kubectl"), 0o755);
    await withPath(bin, () => stack.expectEmpty());
    await expect(withPath(folderWith(), stack.preview)).rejects.toThrow(
      "needs kustomize or kubectl, and neither is on PATH",
    );
    stack.program.app = { kustomize: "$(touch pwned); --help" };
    await expect(stack.preview()).rejects.toThrow("`kustomize build` failed");
  });

  test("helmCharts are rendered only with enableHelm", async () => {
    const { stack } = await deployed([]);
    const folder = folderWith({
      "kustomization.yaml": { helmCharts: [{ name: "shop" }] },
      "charts/shop/Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.0.0" },
      "charts/shop/values.yaml": "{}",
      "charts/shop/templates/a.yaml": configMap("a"),
    });
    stack.program.app = { kustomize: folder };
    await expect(stack.preview()).rejects.toThrow("Allow them with enableHelm: true");
    stack.program.app = { kustomize: { path: folder, enableHelm: true } };
    expect(await stack.preview()).toMatchObject([{ name: "a", action: "create" }]);
  });

  test("a file above the folder is read only with loadRestrictor, which the error names", async () => {
    const { stack } = await deployed([]);
    const root = folderWith({ "a.yaml": configMap("a"), "prod/kustomization.yaml": { resources: ["../a.yaml"] } });
    const preview = (more) => {
      stack.program.app = { kustomize: { path: `${root}/prod`, ...more } };
      return stack.preview();
    };
    await expect(preview({})).rejects.toThrow(/reads \S+a\.yaml, .* Allow that with loadRestrictor: "none"/);
    await expect(preview({ loadRestrictor: "off" })).rejects.toThrow('loadRestrictor must be "rootOnly" or "none"');
    expect(await preview({ loadRestrictor: "none" })).toMatchObject([{ name: "a", action: "create" }]);
  });

  test("a secret location is in neither the state nor an error", async () => {
    const { stack } = await deployed([]);
    const folder = kustomization([configMap("a")]);
    stack.program.app = { kustomize: pulumi.secret(folder) };
    await stack.up();
    expect(speltOut(JSON.stringify(stack.state.get("app")))).not.toContain(path.basename(folder));
    stack.program.app = { kustomize: pulumi.secret(`${folder}/hunter2-token`) };
    await expect(stack.preview()).rejects.toThrow(/^(?!.*hunter2)`kustomize build` failed/s);
  });
});
