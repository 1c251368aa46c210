import * as pulumi from "@pulumi/pulumi";
import { readChart } from "../../../core/helm";
import { connect } from "../../../core/kube/client";
import { Cluster } from "../../../core/kube/cluster";
import { useFreshHelm } from "../../support/chart-servers";
import { chartWith, configMapWith, onlyIf, task } from "../../support/charts";
import { Space, unique } from "../../support/cluster";
import { configMap, namespace, widgets } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

const helm = useFreshHelm();
const summary = (plans) => plans.map(({ action, name }) => `${action} ${name}`).sort();
const has = (api) => `.Capabilities.APIVersions.Has "${api}"`;

test("skipCrds, apiVersions and kubeVersion each count as a change", async () => {
  const { space, stack } = await deployed([]);
  const { crd } = widgets(space.name);
  const data = { seen: `{{ ${has("x.example.com/v1/Thing")} }} {{ .Capabilities.KubeVersion.Minor }}` };
  const chart = chartWith({ "a.yaml": configMapWith(data) }, { "crds/w.yaml": crd });
  const up = async (args) => {
    stack.program.app = { helm: { chart, ...args } };
    return summary(await stack.up());
  };
  await up({ skipCrds: true });
  expect(await up({})).toEqual([`create ${crd.metadata.name}`]);
  expect(await up({ kubeVersion: "1.20" })).toEqual(["update a"]);
  expect(await up({ kubeVersion: "1.20", apiVersions: ["x.example.com/v1/Thing"] })).toEqual(["update a"]);
  expect((await space.get(configMap("a"))).data.seen).toBe("true 20");
  await stack.expectEmpty();
});

test("a chart that misses an API says how to give it, and sees the CRDs of its own set", async () => {
  const { space, stack } = await deployed([]);
  const { crd, widget } = widgets(space.name);
  const chart = chartWith({
    "check.yaml": onlyIf(`not (${has(`${crd.spec.group}/v1/Widget`)})`, '{{ fail "no widgets" }}'),
    "w.yaml": widget({}),
  });
  stack.program.app = { helm: { chart } };
  await expect(stack.preview()).rejects.toThrow(/no widgets[^]*add dependsOn .* helm.apiVersions/);
  stack.program.app = { helm: { chart }, objects: [crd] };
  expect(summary(await stack.up())).toEqual(["create web", `create ${crd.metadata.name}`]);
});

test("an upgrade says that a Job which is named by the revision will not run again", async () => {
  const { stack } = await deployed([]);
  const chart = chartWith({
    "a.yaml": configMapWith({ color: "{{ .Values.color }}" }),
    "job.yaml": task("migrate-{{ .Release.Revision }}"),
    "other.yaml": task("once"),
  });
  stack.program.app = { helm: { chart, values: { color: "red" } } };
  await stack.up();
  await stack.expectEmpty();
  stack.program.app = { helm: { chart, values: { color: "blue" } } };
  const plans = await stack.preview();
  expect(summary(plans)).toEqual(["none migrate-1", "update a"]);
  expect(plans.flatMap(({ notes }) => notes ?? [])).toEqual([expect.stringMatching(/will not run again.*transform/)]);
});

describe("createNamespace", () => {
  const chart = chartWith({ "a.yaml": configMap("{{ .Release.Name }}") });

  test("makes one Namespace for two charts, which outlives both", async () => {
    const { stack } = await deployed([]);
    const name = unique();
    const args = { helm: { chart, namespace: name, createNamespace: true } };
    stack.program = { one: args, two: args };
    expect(summary(await stack.converge())).toEqual(["create one", `create ${name}`, "create two"].sort());
    stack.program = { two: args };
    await stack.up();
    await stack.expectEmpty();
    await stack.destroy();
    expect((await new Space(name).get(namespace(name))).status.phase).toBe("Active");
  });

  test("leaves one that exists alone, and can hand its own over to the program", async () => {
    const { space, stack } = await deployed([], { adopt: true });
    const name = unique();
    stack.program = {
      one: { helm: { chart, createNamespace: true } },
      two: { helm: { chart, namespace: name, createNamespace: true } },
    };
    expect(summary(await stack.up())).not.toContainEqual(expect.stringContaining(space.name));
    stack.program.two = { helm: { chart, namespace: name } };
    stack.program.own = { manifest: namespace(name) };
    await stack.up();
    await stack.expectEmpty();
  });
});

describe("a cluster", () => {
  /** Renders against a cluster that gives its own answer for one path. */
  async function renderWith(path, answer, data) {
    const proxy = await proxied();
    proxy.intercept = ({ url }, response) =>
      url.split("?")[0] === path &&
      Boolean(response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer)));
    const cluster = new Cluster(connect({ kubeconfig: proxy.kubeconfig }));
    const chart = chartWith({ "a.yaml": configMapWith(data) });
    const [{ manifest }] = await readChart({ chart }, [], { releaseName: "r", namespace: "default", cluster });
    return manifest.data;
  }

  test("whose version has a suffix shows that to the chart", async () => {
    const version = { major: "1", minor: "31+", gitVersion: "v1.31.4-eks-2d5f260" };
    const data = { version: "{{ with .Capabilities.KubeVersion }}{{ .GitVersion }} {{ .Minor }}{{ end }}" };
    expect(await renderWith("/version", version, data)).toEqual({ version: "v1.31.4-eks-2d5f260 31+" });
  });

  test("with a thousand CRDs makes no command line that is too long for Windows", async () => {
    const resources = [{ resource: "things", scope: "Cluster", responseKind: { kind: "Thing" }, verbs: ["get"] }];
    const items = Array.from({ length: 1000 }, (_, index) => ({
      metadata: { name: `g${index}.example.com` },
      versions: [{ version: "v1", resources, freshness: "Current" }],
    }));
    const data = {
      named: `{{ ${has("g7.example.com/v1/Thing")} }}`,
      computed: '{{ .Capabilities.APIVersions.Has (printf "g%d.example.com/v1" 999) }}',
    };
    expect(await renderWith("/apis", { items }, data)).toEqual({ named: "true", computed: "true" });
    for (const line of helm.commands().split("\n")) expect(line.length).toBeLessThan(8191);
  });
});

describe("a secret value as a key", () => {
  const KEY = "{{ .Values.token }}";
  async function declared(template) {
    const { stack } = await deployed([]);
    const chart = chartWith({ "a.yaml": template });
    const declare = (token) => (stack.program.app = { helm: { chart, values: { token: pulumi.secret(token) } } });
    declare("hunter2-one");
    return { stack, declare };
  }

  test.each([
    ["of data", configMapWith({ [KEY]: "x", plain: "y" })],
    ["encoded", configMapWith({ "{{ .Values.token | upper }}.txt": "x" })],
    ["of an annotation", configMap("a", {}, { annotations: { [`example.com/${KEY}`]: "x" } })],
    ["of a label", configMap("a", {}, { labels: { [KEY]: "x" } })],
    ["of a Secret", { apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, stringData: { [KEY]: "x" } }],
  ])("%s is in no plan and no plain state", async (_where, template) => {
    const { stack, declare } = await declared(template);
    await stack.up();
    declare("hunter2-two");
    expect(summary(await stack.up())).toEqual(["update a"]);
    expect(JSON.stringify([stack.reported, stack.said]) + stack.plainState()).not.toMatch(/hunter2/i);
  });

  test("is refused where keys cannot be hidden", async () => {
    const { stack } = await declared({ ...configMap("a"), [KEY]: "x" });
    await expect(stack.preview()).rejects.toThrow(/uses a secret value as a key .*ConfigMap/);
  });
});
