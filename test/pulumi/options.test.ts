// Pulumi's resource options, where the engine has a part in them.
import { READ_ONLY, Space } from "../support/cluster";
import { configMap, namespace, service, web, widgets } from "../support/manifests";
import { actions, js, newProject } from "../support/project";

const K8S = `const k8s = require("kubesteady/k8s");`;

test("moving under a Provider and turning default providers off change no object, and a component retains", async () => {
  const { space, project, program, plan, pulumi } = await newProject();
  const other = await Space.create();
  const version = (opts, names, more = "") =>
    program(`${K8S}
      const provider = new k8s.Provider("same", { namespace: ${js(space.name)} });
      const parent = new pulumi.ComponentResource("test:index:App", "app", {}, { retainOnDelete: true, ${opts} });
      new Manifests("set", { objects: ${js(names.map((name) => configMap(name)))} }, { parent });
      ${more}`);
  version("", ["a", "b"]);
  await project.up();
  const { uid } = (await space.get(configMap("a"))).metadata;
  version("providers: { kubernetes: provider }", ["a", "b"]);
  expect(await pulumi("preview", "--expect-no-changes")).toMatchObject({
    code: 0,
    // Pulumi itself warns of a plugin on PATH.
    output: expect.not.stringMatching(/warning: (?!using pulumi-resource)/),
  });

  await project.run("pulumi", "config", "set", "pulumi:disable-default-providers", '["*"]');
  version(
    "providers: [provider]",
    ["a"],
    `const there = new k8s.Provider("there", { namespace: ${js(other.name)} }, { dependsOn: parent });
     new k8s.core.v1.ConfigMap("copy", { metadata: { name: "copy" }, data: k8s.core.v1.ConfigMap.get("a", "a", { parent }).data },
       { provider: there, dependsOn: there });`,
  );
  expect(await project.up()).not.toMatch(/replace.*Manifests|Manifests.*replace/);
  expect((await space.get(configMap("a"))).metadata.uid).toBe(uid);
  expect((await space.get(configMap("b"))).metadata.labels).toBeUndefined();
  expect((await other.get(configMap("copy"))).data).toEqual({ key: "value" });
  expect(actions(await plan())).toEqual([]);
});

test("the engine's transforms land on typed resources, choose a Provider, and protect a set's objects", async () => {
  const { space, project, program, pulumi } = await newProject();
  const other = await Space.create();
  const version = (...names) =>
    program(`${K8S}
      pulumi.runtime.registerResourceTransform(({ type, props, opts }) => {
        if (type === "kubernetes:apps/v1:Deployment") return { props: { ...props, metadata: { ...props.metadata, labels: { team: "a" } } }, opts };
        if (type.startsWith("pulumi-nodejs:")) return { props, opts: { ...opts, protect: true } };
      });
      new k8s.apps.v1.Deployment("web", ${js(web())}, { kubesteady: { wait: false } });
      const elsewhere = new k8s.Provider("p", { namespace: ${js(other.name)} });
      const use = (option) => ({ transforms: [({ props, opts }) => ({ props, opts: { ...opts, ...option } })] });
      const parent = new pulumi.ComponentResource("test:index:App", "app", {}, use({ providers: [elsewhere] }));
      new k8s.core.v1.ConfigMap("child", { metadata: { name: "child" } }, { parent });
      new KubeObject("own", { manifest: ${js(configMap("own"))} }, use({ provider: elsewhere }));
      new Manifests("set", { objects: ${js(names.map((name) => configMap(name)))} });`);
  version("a", "b");
  await project.up();
  expect((await space.get()).metadata.labels.team).toBe("a");
  expect([await other.get(configMap("child")), await other.get(configMap("own"))]).not.toContain(undefined);
  version("a");
  expect((await pulumi("up", "--yes", "--skip-preview")).output).toMatch(/ConfigMap .*\/b.*protect/);
  expect(await space.get(configMap("b"))).toBeDefined();
});

test("what is made from the outputs of a resource that will be updated shows no false update", async () => {
  const { space, project, program, plan } = await newProject({ "kubesteady:wait": false });
  const version = (tag) =>
    program(`${K8S}
      const config = new k8s.core.v1.ConfigMap("config", { data: { tag: "${tag}" } });
      const web = new k8s.apps.v1.Deployment("web", ${js(web({ image: `nginx:${tag}` }))});
      new k8s.core.v1.Service("web", { metadata: { name: "web", labels: web.metadata.labels },
        spec: { ...${js(service().spec)}, selector: web.spec.apply((spec) => spec.template.metadata.labels) } });
      const user = (name, env) => ({ ...${js(web())}, metadata: { name }, spec: { ...${js(web().spec)},
        template: { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "app", image: "nginx:1", env: [{ name: "A", value: env }] }] } } } });
      new k8s.apps.v1.Deployment("by-name", user("by-name", config.metadata.apply(({ name }) => name)));
      new k8s.apps.v1.Deployment("by-version", user("by-version", config.metadata.resourceVersion));`);
  version(1);
  await project.up();
  version(2);
  const rollouts = async () => {
    const changed = (await plan()).objects.filter(({ action }) => action !== "none");
    return Object.fromEntries(changed.map(({ kind, name, rollout }) => [kind === "Deployment" ? name : kind, rollout]));
  };
  const expected = { ConfigMap: false, web: true, "by-version": "unknown" };
  expect(await rollouts()).toEqual(expected);
  const { notes } = (await plan()).objects.find(({ kind }) => kind === "ConfigMap");
  expect(notes).toEqual([expect.stringMatching(/will not roll.*content-hashed name/)]);
  project.write({ "read-only": await space.account(READ_ONLY) });
  project.env.KUBECONFIG = `${project.folder}/read-only`;
  expect(await rollouts()).toEqual(expected);
});

test("customTimeouts bound the waits of a create, an update and a delete, and are no change", async () => {
  const { space, program, pulumi } = await newProject({ "kubesteady:timeout": 3600 });
  const annotations = { "pulumi.com/waitFor": "jsonpath={.data.done}", "pulumi.com/timeoutSeconds": "3600" };
  const object = configMap("a", {}, { annotations, finalizers: ["example.com/slow"] });
  const version = (customTimeouts) =>
    program(`new Manifests("set", { objects: [${js(object)}] }, ${js({ customTimeouts })});`);
  version({ create: "1s", update: "2000ms" });
  expect((await pulumi("up", "--yes", "--skip-preview")).output).toContain("not ready after 1 s");
  expect((await pulumi("up", "--yes", "--skip-preview")).output).toContain("not ready after 2 s");
  await space.patch({ data: { done: "yes" } }, "controller", object);
  expect(await pulumi("up", "--yes", "--skip-preview")).toMatchObject({ code: 0 });

  version({ delete: "3s" });
  expect(await pulumi("up", "--yes", "--skip-preview", "--expect-no-changes")).toMatchObject({ code: 0 });
  expect((await pulumi("destroy", "--yes", "--skip-preview")).output).toContain("not gone after 3 s");
});

test("the position that Pulumi stores for a resource is the program's own line", async () => {
  const { project, program } = await newProject();
  program(`new (require("kubesteady/k8s").core.v1.ConfigMap)("c", {});`);
  await project.up();
  const { resources } = JSON.parse(await project.run("pulumi", "stack", "export")).deployment;
  const { sourcePosition, stackTrace = [] } = resources.find(({ urn }) => urn.endsWith("::c"));
  for (const position of [sourcePosition, ...stackTrace.map((frame) => frame.sourcePosition)])
    expect(position).toMatch(/\/index\.js#3,/);
});

test("a Namespace and a CRD get their turn before the many resources that name them, and with no dependsOn", async () => {
  const { space, project, program } = await newProject();
  const name = `${space.name}-own`;
  const { crd, widget } = widgets(space.name);
  const needing = Array.from({ length: 24 }, (_, index) => ({
    ...(index % 2 ? configMap("any") : widget({})),
    metadata: { name: `o${index}`, namespace: name },
  }));
  const all = js([namespace(name), crd, ...needing]);
  program(`${all}.forEach((manifest) => new KubeObject(manifest.metadata.name, { manifest, wait: false }));`);
  expect(await project.run("pulumi", "preview")).not.toContain("does not exist");
  expect(await project.up("--parallel=2")).toContain("+ 27 created");
});
