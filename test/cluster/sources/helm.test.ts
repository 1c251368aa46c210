import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { readChart } from "../../../core/helm/render/read-chart";
import { chartWith, configMapWith } from "../../support/charts";
import { cluster, folderWith, run } from "../../support/cluster";
import { configMap, widgets } from "../../support/manifests";
import { deployed } from "../../support/stack";
import { parseOutput } from "../../support/stored";

async function withPath(folder, work) {
  const { PATH } = process.env;
  process.env.PATH = folder;
  return work().finally(() => (process.env.PATH = PATH));
}

describe("Helm", () => {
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

  test("values, value files, CRDs and the cluster's version", async () => {
    const { space, stack } = await deployed([]);
    const { crd } = widgets(space.name);
    const valueFiles = [`${folderWith({ "v.yaml": { b: "file", c: "file" } })}/v.yaml`];
    stack.program.app = {
      helm: {
        chart: chart({ "crds/widget.yaml": crd }),
        releaseName: "shop",
        valueFiles,
        values: { c: pulumi.output("output") },
      },
    };
    expect((await stack.converge()).map(({ name }) => name).sort()).toEqual(["shop", crd.metadata.name]);
    expect((await space.get(configMap("shop"))).data).toMatchObject({
      values: "chart file output",
      where: `${space.name} ${await cluster.version()} true`,
    });
  });

  test("a chart comes from a repository, and its values from a URL", async () => {
    const repository = folderWith();
    await run("helm", ["package", chart(), "--destination", repository]);
    await run("helm", ["repo", "index", repository]);
    const server = createServer(({ url }, response) => response.end(fs.readFileSync(path.join(repository, url))));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { stack } = await deployed([]);
    stack.program.app = {
      helm: { chart: "shop", repo: `http://127.0.0.1:${server.address().port}`, version: "1.2.3" },
    };
    try {
      expect(await stack.preview()).toMatchObject([{ name: "app", action: "create" }]);
      const valueFiles = [`${stack.program.app.helm.repo}/values.yaml`];
      stack.program.app.helm.valueFiles = valueFiles;
      fs.writeFileSync(`${repository}/values.yaml`, "a: one");
      await stack.up();
      fs.writeFileSync(`${repository}/values.yaml`, "a: two");
      expect((await stack.preview())[0].changes).toMatchObject([{ after: "two chart chart" }]);
    } finally {
      server.close();
    }
  });

  test("a secret value is masked however the chart encodes it, and is on no command line and in no error", async () => {
    const { stack } = await deployed([]);
    const message = 'printf "%s is\\nbad: %s %s %s" .Release.Name $p (b64enc (print "u:" $p) | trimAll "=") (upper $p)';
    const folder = chart({
      "templates/fail.yaml": `{{ $p := .Values.password }}{{ if eq .Values.a "fail" }}{{ fail (${message}) }}{{ end }}`,
    });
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
    expect(stack.plainState()).not.toContain("url");
    declare("fail", "hunter2-two");
    await expect(stack.preview()).rejects.toThrow(/`helm template` failed: .*app is\s+bad:( (\[secret\]-?)+){3}/);
    await expect(withPath(folderWith(), stack.preview)).rejects.toThrow("needs helm, which is not on PATH");
  });

  test("a secret that would show in a name is refused, and a hash of it is not", async () => {
    const { stack } = await deployed([]);
    const named = (name, values) => {
      const template = `{{ range $key, $_ := .Values.users }}{ apiVersion: v1, kind: ConfigMap, metadata: { name: "${name}" } }\n---\n{{ end }}`;
      stack.program.app = { helm: { chart: chartWith({ "a.yaml": template }), values } };
      return stack.preview();
    };
    const values = { users: { ann: "x" }, password: pulumi.secret("Hunter2-One") };
    await expect(named("db-{{ $.Values.password | lower | trunc 6 }}", values)).rejects.toThrow(
      "into the name of a ConfigMap",
    );
    await expect(named("{{ $key }}", { users: pulumi.secret({ ann: "x" }) })).rejects.toThrow(
      "into the name of a ConfigMap",
    );
    expect(await named("db-{{ $.Values.password | sha256sum | trunc 8 }}", values)).toHaveLength(1);
  });

  test("a map that is made from the keys of a secret map is secret as a whole", async () => {
    const template = "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a }, data: {{ toJson .Values.users }} }";
    const helm = { chart: chartWith({ "a.yaml": template }), values: { users: { "ann-the-auditor": "x" } } };
    const [{ secrets }] = await readChart(helm, [["values", "users"]], {
      releaseName: "r",
      namespace: "n",
      cluster: "none",
    });
    expect(secrets).toContainEqual(["data"]);
  });

  test("capabilities are the cluster's and the chart's own, and a kind need not be served yet", async () => {
    const { space, stack } = await deployed([]);
    const [own, templated] = [widgets(`${space.name}a`), widgets(`${space.name}b`)];
    const has = (api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`;
    const apis = ["policy/v1", "policy/v1beta1", `${own.crd.spec.group}/v1/Widget`, `${templated.crd.spec.group}/v1`];
    const files = {
      "a.yaml": configMapWith({ has: apis.map(has).join() }),
      "crd.yaml": templated.crd,
      "w.yaml": templated.widget({}),
    };
    stack.program.app = { helm: { chart: chartWith(files, { "crds/w.yaml": own.crd }) } };
    await stack.up();
    expect((await space.get(configMap("a"))).data.has).toBe("true,false,true,false");
  });

  test("skipCrds leaves out crds/, and so does a CRD that is someone else's", async () => {
    const { space, stack } = await deployed([]);
    const { crd } = widgets(space.name);
    const folder = chartWith({ "a.yaml": configMap("a") }, { "crds/w.yaml": crd });
    stack.program.app = { helm: { chart: folder, skipCrds: true } };
    expect(await stack.preview()).toMatchObject([{ name: "a" }]);
    await space.create(crd);
    stack.program.app = { helm: { chart: folder } };
    expect(await stack.converge()).toMatchObject([{ name: "a" }]);
  });

  test.each([
    { when: "as recorded", recorded: true, exportable: true, expected: [true, false] },
    { when: "though an earlier release did not record it", recorded: false, exportable: true, expected: [true, false] },
    { when: "and all, where there is no telling", recorded: false, exportable: false, expected: [true, true] },
  ])("a destroy leaves the CRDs of crds/, $when", async ({ recorded, exportable, expected }) => {
    const { space, stack } = await deployed([]);
    const [kept, templated] = [widgets(space.name).crd, widgets(`${space.name}-templated`).crd];
    stack.program.app = { helm: { chart: chartWith({ "w.yaml": templated }, { "crds/w.yaml": kept }) } };
    await stack.up();
    const { outputs } = stack.state.get("app");
    if (!recorded) outputs.__state = JSON.stringify(parseOutput(outputs.__state)).replace(/,"keep":(true|false)/g, "");
    stack.exportable = exportable;
    await stack.destroy();
    const isThere = async (crd) => {
      const live = await space.get(crd);
      return live !== undefined && !live.metadata.deletionTimestamp;
    };
    expect([await isThere(kept), await isThere(templated)]).toEqual(expected);
  });

  test("an unknown value makes the chart unknown, and predicts no delete", async () => {
    const { stack } = await deployed([configMap("c")]);
    stack.program.app = { helm: { chart: chart(), values: { a: pulumi.output(pulumi.unknown) } } };
    expect(await stack.preview()).toMatchObject([{ kind: "[unknown]", rollout: "unknown" }]);
  });
});
