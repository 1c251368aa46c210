import * as fs from "node:fs";
import * as https from "node:https";
import * as path from "node:path";
import { json } from "node:stream/consumers";
import { cluster, eventually } from "../../support/cluster";
import { envOf, web } from "../../support/manifests";
import { APP, deployed, paths } from "../../support/stack";

const digest = (char) => `@sha256:${char.repeat(64)}`;
const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

/** A stack in a namespace whose webhook pins tags to `registry.digest`. */
async function pinning() {
  const { space, stack } = await deployed([]);
  const registry = { digest: digest("a") };
  const folder = path.dirname(process.env.KUBECONFIG);
  const [cert, key] = ["crt", "key"].map((type) => fs.readFileSync(path.join(folder, `apiserver.${type}`)));
  const server = https.createServer({ cert, key }, async (incoming, outgoing) => {
    const { request, ...review } = await json(incoming);
    const { image } = request.object.spec.template.spec.containers[0];
    const value = image.includes("@") ? image : image + registry.digest;
    const patch = btoa(JSON.stringify([{ op: "replace", path: "/spec/template/spec/containers/0/image", value }]));
    const response = { uid: request.uid, allowed: true, patchType: "JSONPatch", patch };
    outgoing.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response }));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const configuration = await space.create({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: space.name },
    webhooks: [
      {
        name: "pin.example.com",
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: cert.toString("base64") },
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": space.name } },
        rules: [
          { apiGroups: ["apps"], apiVersions: ["v1"], resources: ["deployments"], operations: ["CREATE", "UPDATE"] },
        ],
      },
    ],
  });
  cleanUps.push(async () => {
    await space.delete(configuration);
    server.close().closeAllConnections();
  });
  const probe = web({ metadata: { namespace: space.name } });
  await eventually(async () => expect(JSON.stringify(await cluster.create(probe, true))).toContain("@sha256"));
  await stack.declare(web()).up();
  registry.digest = digest("b");
  return { space, stack };
}

test("a tag that has moved rolls nothing until the program names another", async () => {
  const { space, stack } = await pinning();
  const labelled = { metadata: { labels: { a: "1" } } };
  expect(await stack.declare(web(labelled)).converge()).toMatchObject([{ rollout: false }]);
  const [{ changes }] = await stack.declare(web({ ...labelled, env: envOf("A=1") })).converge();
  expect([paths(changes), (await space.container()).image]).toEqual([[`${APP}.env[name=A]`], `nginx:1${digest("a")}`]);
  expect(await stack.declare(web({ image: "nginx:2" })).converge()).toMatchObject([{ rollout: true }]);
  expect((await space.container()).image).toBe(`nginx:2${digest("b")}`);
});

test.each([true, false])("nor does renaming the set (its record can be read: %s)", async (exportable) => {
  const { space, stack } = await pinning();
  stack.exportable = exportable;
  stack.program = { renamed: { objects: [web()] } };
  expect(await stack.converge()).toEqual([]);
  await stack.declare(web({ replicas: 2 })).converge();
  expect((await space.container()).image).toBe(`nginx:1${digest("a")}`);
});

test("with no such webhook, a digest that the program drops goes", async () => {
  const { space, stack } = await deployed([web({ image: `nginx:1${digest("a")}` })]);
  stack.exportable = false;
  stack.program = { renamed: { objects: [web()] } };
  expect(await stack.converge()).toMatchObject([{ rollout: true }]);
  expect((await space.container()).image).toBe("nginx:1");
});
