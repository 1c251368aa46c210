import * as fs from "node:fs";
import { startSandbox } from "../../dist/sandbox/sandbox";
import { configMap } from "../support/manifests";
import { describeWith } from "../support/programs";
import { actions, js, newProject } from "../support/project";

test("one program deploys to two clusters, names them, and is destroyed after one has gone", async () => {
  const other = await startSandbox();
  const { space, project, program, pulumi } = await newProject();
  try {
    project.write({ other: fs.readFileSync(other.env.KUBECONFIG, "utf8") });
    program(`
      const { Patch, Provider } = require("kubesteady");
      const provider = new Provider("other", { kubeconfig: "other", namespace: "kube-public" });
      const here = new KubeObject("here", { manifest: ${js(configMap("same"))} });
      const there = new KubeObject("there", { manifest: ${js(configMap("same"))} }, { provider });
      new Patch("patch", { manifest: ${js(configMap("same", { extra: "1" }))} }, { parent: there });`);
    const output = await project.run("pulumi", "up", "--yes");
    expect(new Set(output.match(/https:\/\/127\.0\.0\.1:\d+/g)).size).toBe(2);
    const read = [
      "--kubeconfig=other",
      "-n",
      "kube-public",
      "get",
      "configmap",
      "same",
      "-o",
      "jsonpath={.data.extra}",
    ];
    expect([await project.run("kubectl", ...read), (await space.get(configMap("same"))).data]).toEqual([
      "1",
      { key: "value" },
    ]);
  } finally {
    await other.stop();
  }
  project.env.KUBESTEADY_CLUSTER_GONE = "true";
  expect(await pulumi("destroy", "--yes", "--skip-preview")).toMatchObject({ code: 0 });
  expect(await space.get(configMap("same"))).toBeUndefined();
});

describeWith(["pulumi-resource-kubernetes"], "the real pulumi-kubernetes plugin", () => {
  test("a Provider, a patch and a .get move over with the import", async () => {
    const { space, project, program, plan, outputs } = await newProject();
    await project.run("pulumi", "config", "rm", "kubesteady:namespace");
    await space.create(configMap("theirs"));
    const programWith = (library, patched = true) => `
      const k8s = require("${library}");
      const provider = new k8s.Provider("here", { namespace: "${space.name}", enableServerSideApply: true });
      const parent = new pulumi.ComponentResource("test:index:App", "app", {}, { providers: { kubernetes: provider } });
      const read = k8s.core.v1.ConfigMap.get("read", "${space.name}/theirs", { parent });
      exports.name = new k8s.core.v1.ConfigMap("ours", { data: { copy: read.data.key } }, { parent }).metadata.name;
      if (${patched}) new k8s.core.v1.ConfigMapPatch("patch", { metadata: { name: "theirs", labels: { a: "b" } } }, { parent });`;
    program(programWith("@pulumi/kubernetes"));
    await project.up();
    const exported = await outputs();

    await project.run("kubesteady", "handover", "--yes");
    expect(await project.run("pulumi", "stack", "export")).not.toMatch(/"type": "(pulumi:providers:)?kubernetes/);
    program(programWith("kubesteady/k8s"));
    expect(actions(await plan())).toEqual([`adopt ${exported.name}`]);
    await project.up();
    expect((await space.get(configMap("theirs"))).metadata.labels).toEqual({ a: "b" });

    program(programWith("kubesteady/k8s", false));
    await project.up();
    const { data, metadata } = await space.get(configMap("theirs"));
    expect([data, metadata.labels]).toEqual([{ key: "value" }, undefined]);
  });
});
