import { adminConfig } from "../support/cluster";
import { configMap, secret, service, web } from "../support/manifests";
import { actions, js, newProject } from "../support/project";

const typescript = (image) => `
import * as pulumi from "@pulumi/pulumi";
import { KubeObject, Manifests } from "kubesteady";
const service = new KubeObject("service", { manifest: ${js(service())} });
const web = new KubeObject("web", { manifest: ${js(web({ image }))} });
const set = new Manifests("rest", {
  objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: pulumi.interpolate\`\${web.name}-info\`, namespace: web.namespace },
    data: { address: service.spec.clusterIP, app: web.spec.selector.matchLabels.app, promised: Promise.resolve("yes") } }],
});
export const address: pulumi.Output<string> = service.spec.clusterIP;
export const uid = web.uid, names = set.names, objects = set.objects;
`;

test("a TypeScript program: up, a restart, an empty preview, and a plan with no false updates", async () => {
  const { space, project, pulumi, outputs } = await newProject({}, { "index.ts": typescript("nginx:1") });
  await project.run("pulumi", "config", "set", "--path", "kubesteady:ignoreAnnotations[0]", "^example\\.com/stamp$");
  expect(await project.run("pulumi", "up", "--yes")).toContain(`+ data.address: [unknown]`);
  project.env.PULUMI_NODEJS_TRANSPILE_ONLY = "true";
  const { clusterIP } = (await space.get(service())).spec;
  const info = await space.get(configMap("web-info"));
  expect(info.data).toEqual({ address: clusterIP, app: "web", promised: "yes" });
  expect(await outputs()).toMatchObject({
    address: clusterIP,
    uid: (await space.get()).metadata.uid,
    names: ["web-info"],
    objects: [{ uid: info.metadata.uid }],
  });

  await space.kubectl("rollout restart deployment/web");
  await space.stamp({ "example.com/stamp": "1" });
  const empty = await pulumi("preview", "--expect-no-changes");
  expect([empty.code, empty.output]).toEqual([0, expect.not.stringContaining("Diagnostics")]);

  project.write({ "index.ts": typescript("nginx:2") });
  const { output } = await pulumi("preview", "--diff");
  expect(output).toContain(`~ update Deployment ${space.name}/web  (pods will roll)`);
  expect(output).toContain(`image: "nginx:1" -> "nginx:2"  (rolls pods)`);
  expect(output).toContain("1 to update");
  expect(output.split("\n").length).toBeLessThan(30);
});

test("bad settings and bad manifests get one clear error, with no stack, before anything is written", async () => {
  const { space, project, program, pulumi } = await newProject({ "kubesteady:ignore_annotations": "x" });
  const failure = async () => {
    const { code, output } = await pulumi("up", "--yes", "--skip-preview");
    expect(code).not.toBe(0);
    expect(output).not.toMatch(/\n\s+at .*:\d+/);
    return output;
  };
  program(`new KubeObject("a", { manifest: ${js(configMap("a"))} });`);
  expect(await failure()).toContain(
    "kubesteady:ignore_annotations: is not a known key. Did you mean ignoreAnnotations?",
  );
  await project.run("pulumi", "config", "rm", "kubesteady:ignore_annotations");
  program(`new Manifests("a", { yaml: "a: b\\n  c: d" });`);
  expect(await failure()).toContain("yaml:2: this is not valid YAML");
  expect(await space.get(configMap("a"))).toBeUndefined();

  program(`new KubeObject("a", { manifest: ${js(configMap("a"))} });`);
  await project.up();
  program(`new KubeObject("a", { manifest: ${js({ ...configMap("a"), dta: {} })} });`);
  expect(await failure()).toMatch(/ConfigMap .*\/a: .*dta/);
});

test("no secret reaches the output or the backend in the clear, after a failed update either", async () => {
  const { space, project, program, pulumi, cli, stored, outputs } = await newProject({ "kubesteady:timeout": 1 });
  const version = (value, image) =>
    program(`
      const secret = new KubeObject("secret", { manifest: ${js(secret("s", { password: `hunter2-${value}` }))} });
      const manifest = ${js(web({ image }))};
      manifest.spec.template.spec.containers[0].env = [{ name: "P", value: pulumi.secret("hunter2-env-${value}") }];
      const web = new KubeObject("web", { manifest, wait: ${image === "broken"}, kubeconfig: require("fs").readFileSync(process.env.KUBECONFIG, "utf8") });
      const read = getObject({ apiVersion: "v1", kind: "Secret", name: secret.name });
      module.exports = { data: secret.object.data, spec: web.spec, name: web.metadata.name, read: read.data };`);
  version("one", "nginx:1");
  const seen = [(await pulumi("up", "--yes", "--diff")).output];
  expect(await outputs()).toEqual({ data: "[secret]", spec: "[secret]", read: "[secret]", name: "web" });
  version("two", "broken");
  seen.push(
    (await cli("preview --format=json")).output,
    (await pulumi("up", "--yes", "--skip-preview", "--diff")).output,
  );
  expect(seen.at(-1)).toContain("not ready after 1 s");
  await space.kubectl("set env deployment/web P=hunter2-hand");
  seen.push(
    (await cli("drift")).output,
    await project.run("pulumi", "refresh", "--yes", "--skip-preview", "--diff"),
    await stored(),
  );
  expect(seen.at(-3)).toContain("env[name=P].value: is [secret], deployed [secret]");
  expect(seen.at(-1)).toContain("ciphertext");
  const { token } = adminConfig().users[0].user;
  for (const text of seen) expect(text).not.toMatch(new RegExp(`hunter2|aHVudGVyM|${token}`));
});

test("getObject gives all annotations, or those that rules leave", async () => {
  const { space, project, program, outputs, pulumi } = await newProject({ "kubesteady:ignoreAnnotations": "^noise$" });
  await space.create(configMap("c", undefined, { annotations: { noise: "1", signal: "2" } }));
  const read = (more) => `getObject({ apiVersion: "v1", kind: "ConfigMap", name: "c", ${more} }).metadata.annotations`;
  program(`module.exports = { all: ${read("")}, ruled: ${read("applyRules: true")} };`);
  await project.up();
  expect(await outputs()).toEqual({ all: { noise: "1", signal: "2" }, ruled: { signal: "2" } });
  await space.delete(configMap("c"));
  const { output } = await pulumi("preview");
  expect(output).toContain(`getObject: ConfigMap ${space.name}/c does not exist`);
  expect(output).not.toMatch(/\n\s+at .*:\d+/);
});

test("a kubeconfig that is another resource's output", async () => {
  const { space, project, program, plan } = await newProject();
  program(`
    const holder = new KubeObject("holder", { manifest: ${js(configMap("holder"))} });
    const kubeconfig = holder.uid.apply(() => require("fs").readFileSync(process.env.KUBECONFIG, "utf8"));
    new Manifests("app", { kubeconfig, objects: [${js(web())}] });`);
  expect((await plan()).objects).toMatchObject([
    { name: "holder" },
    { name: "web", action: "create", unverified: "the cluster is not known yet" },
  ]);
  await project.up();
  expect(await space.revision()).toBe(1);
  expect(actions(await plan())).toEqual([]);
});

test("a hashed KubeObject gives its final name to others, in a preview too, and outlives its rollout", async () => {
  const { space, project, program, plan, outputs } = await newProject();
  const annotations = { "kustomize.config.k8s.io/needs-hash": "true" };
  const version = (foo) =>
    program(`
      const config = new KubeObject("config", { manifest: ${js(configMap("foo", { foo }, { annotations }))} });
      const manifest = ${js(web())};
      manifest.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: config.name } }];
      new KubeObject("web", { manifest });
      exports.name = config.name;`);
  version("old");
  await project.up();
  const { name } = await outputs();
  version("bar");
  expect((await plan()).objects).toMatchObject([
    { name: "web", rollout: true, changes: [{ before: name, after: "foo-798k5k7g9f" }] },
    { name: "foo-798k5k7g9f", action: "create" },
  ]);
  await project.up();
  expect([await outputs(), await space.revision()]).toEqual([{ name: "foo-798k5k7g9f" }, 2]);
  expect(await space.get(configMap(name))).toBeDefined();
  expect(await plan()).toMatchObject({ objects: [], resources: [] });
});
