import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { cluster, folderWith, run } from "../../support/cluster";
import { configMap, job, widgets } from "../../support/manifests";
import { deployed } from "../../support/stack";

async function withPath(folder, work) {
  const { PATH } = process.env;
  process.env.PATH = folder;
  return work().finally(() => (process.env.PATH = PATH));
}

describe("Helm", () => {
  const hook = (name, events) => ({ ...job({ name }), metadata: { name, annotations: { "helm.sh/hook": events } } });
  const chart = (more = {}) =>
    folderWith({
      "Chart.yaml": { apiVersion: "v2", name: "shop", version: "1.2.3" },
      "values.yaml": { a: "chart", b: "chart", c: "chart", password: "" },
      "templates/info.yaml": `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\ndata:
  values: {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}
  where: {{ .Release.Namespace }} {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}
  url: {{ printf "user:%s" .Values.password | upper | b64enc }}`,
      ...more,
    });

  test("values, value files, CRDs, the cluster's version and hooks", async () => {
    const { space, stack } = await deployed([]);
    const { crd } = widgets(space.name);
    const hooks = { pre: "pre-install,pre-upgrade", post: "post-upgrade", test: "test", bye: "pre-delete" };
    const files = Object.fromEntries(
      Object.entries(hooks).map(([name, events]) => [`templates/${name}.yaml`, hook(name, events)]),
    );
    const valueFiles = [`${folderWith({ "v.yaml": { b: "file", c: "file" } })}/v.yaml`];
    stack.program.app = {
      helm: {
        chart: chart({ ...files, "crds/widget.yaml": crd }),
        releaseName: "shop",
        valueFiles,
        values: { c: pulumi.output("output") },
      },
    };
    expect((await stack.converge()).map(({ name }) => name).sort()).toEqual(["post", "pre", "shop", crd.metadata.name]);
    expect((await space.get(configMap("shop"))).data).toMatchObject({
      values: "chart file output",
      where: `${space.name} ${await cluster.version()} true`,
    });
  });

  test("a chart comes from a repository, at a version", async () => {
    const repository = folderWith();
    await run("helm", ["package", chart(), "--destination", repository]);
    await run("helm", ["repo", "index", repository]);
    const server = createServer(({ url }, response) => response.end(fs.readFileSync(path.join(repository, url))));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { stack } = await deployed([]);
    stack.program.app = {
      helm: { chart: "shop", repo: `http://127.0.0.1:${server.address().port}`, version: "1.2.3" },
    };
    expect(await stack.preview().finally(() => server.close())).toMatchObject([{ name: "app", action: "create" }]);
  });

  test("a secret value is masked however the chart encodes it, and is on no command line and in no error", async () => {
    const { stack } = await deployed([]);
    const folder = chart({ "templates/fail.yaml": '{{ if eq .Values.a "fail" }}{{ fail .Values.password }}{{ end }}' });
    const declare = (a, password) =>
      (stack.program.app = { helm: { chart: folder, values: { a, password: pulumi.secret(password) } } });
    declare("1", "hunter2-one");
    await stack.converge();
    const bin = folderWith({ helm: `#!/bin/sh\necho "$@" >> "$0.log"\nPATH='${process.env.PATH}' exec helm "$@"` });
    fs.chmodSync(path.join(bin, "helm"), 0o755);
    declare("2", "hunter2-two");
    expect((await withPath(bin, stack.preview))[0].changes).toMatchObject([
      { path: "data.url", before: "[secret]", after: "[secret]" },
      { after: "2 chart chart" },
    ]);
    expect(fs.readFileSync(path.join(bin, "helm.log"), "utf8")).not.toContain("hunter2");
    expect(stack.state.get("app").outputs.__state).not.toContain("url");
    declare("fail", "hunter2-two");
    await expect(stack.preview()).rejects.toThrow(/`helm template` failed: .*\[secret\]/);
    await expect(withPath(folderWith(), stack.preview)).rejects.toThrow("needs helm, which is not on PATH");
  });

  test("an unknown value makes the chart unknown, and predicts no delete", async () => {
    const { stack } = await deployed([configMap("c")]);
    stack.program.app = { helm: { chart: chart(), values: { a: pulumi.output(pulumi.unknown) } } };
    expect(await stack.preview()).toMatchObject([{ kind: "[unknown]", rollout: "unknown" }]);
  });
});
