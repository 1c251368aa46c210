// A delete that makes way for something happens only if that will work.
import { eventually, READ_ONLY } from "../../support/cluster";
import { job, service, web } from "../../support/manifests";
import { fail, isWrite, proxied } from "../../support/proxy";
import { deployed } from "../../support/stack";

function selecting(matchLabels) {
  const manifest = web({ replicas: 0, spec: { selector: { matchLabels } } });
  manifest.spec.template.metadata = { labels: { app: "web", tier: "front" } };
  return manifest;
}
const uidOf = async (space, manifest = web()) => (await space.get(manifest))?.metadata.uid;

/** A webhook for one namespace's Deployments, at a Service that does not exist. */
const deadWebhook = ({ name }, operations) => ({
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "MutatingWebhookConfiguration",
  metadata: { name },
  webhooks: [
    {
      name: "down.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { service: { namespace: name, name: "none" } },
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
      rules: [{ apiGroups: ["apps"], apiVersions: ["v1"], resources: ["deployments"], operations }],
    },
  ],
});

test.each([[["CREATE", "UPDATE"]], [["CREATE"]], [["UPDATE"]]])(
  "nothing is replaced while a webhook for %s is down, and the error is the server's",
  async (operations) => {
    const { space, stack } = await deployed([selecting({ app: "web" })]);
    const uid = await uidOf(space);
    await space.create(deadWebhook(space, operations));
    stack.declare(selecting({ tier: "front" }));
    await eventually(async () =>
      expect(await stack.preview()).toMatchObject([
        { action: "replace", unverified: expect.stringContaining("webhook") },
      ]),
    );
    await expect(stack.up()).rejects.toThrow('failed calling webhook "down.example.com"');
    expect(await uidOf(space)).toBe(uid);
    await space.delete(deadWebhook(space, operations));
  },
);

test("a read-only preview says that it could not check a replacement, and an up that may not create deletes nothing", async () => {
  const { space, stack } = await deployed([selecting({ app: "web" })]);
  const uid = await uidOf(space);
  stack.declare(selecting({ tier: "front" })).config.kubeconfig = await space.account(READ_ONLY);
  expect(await stack.preview()).toMatchObject([{ action: "replace", unverified: "no permission for a dry run" }]);
  for (const verbs of [["delete"], ["delete", "patch"]]) {
    stack.config.kubeconfig = await space.account([...READ_ONLY, { apiGroups: ["*"], resources: ["*"], verbs }]);
    await expect(stack.up()).rejects.toThrow("Grant that permission");
  }
  expect(await uidOf(space)).toBe(uid);
});

describe("a Service with a fixed node port", () => {
  async function deployBalancers() {
    const balancer = (loadBalancerClass, nodePort = undefined, name = "web") =>
      service({ type: "LoadBalancer", loadBalancerClass, ports: [{ port: 80, nodePort }] }, name);
    const { space, stack } = await deployed([balancer("example.com/a")], { timeout: 0.5 });
    const other = await space.create(balancer("example.com/a", undefined, "other"));
    const { spec, metadata } = await space.get(service());
    return {
      space,
      stack,
      balancer,
      uid: metadata.uid,
      own: spec.ports[0].nodePort,
      taken: other.spec.ports[0].nodePort,
    };
  }

  test("is not deleted for a successor that is invalid, or that wants another's port", async () => {
    const { space, stack, balancer, uid, own, taken } = await deployBalancers();
    await expect(stack.declare(balancer("not a class!", own)).up()).rejects.toThrow("spec.loadBalancerClass");
    await expect(stack.declare(balancer("example.com/b", taken)).up()).rejects.toThrow("already allocated");
    expect(await uidOf(space, service())).toBe(uid);
    expect(await stack.declare(balancer("example.com/b", own)).converge()).toMatchObject([{ action: "replace" }]);
  });

  test("is created again as it was if the server refuses what its dry run accepted", async () => {
    const proxy = await proxied();
    const { space, stack, balancer, own } = await deployBalancers();
    stack.config.kubeconfig = proxy.kubeconfig;
    proxy.intercept = (request, response) =>
      isWrite(request) && request.body.includes("example.com/b") && fail(response, 422, "Invalid", "out of range");
    await expect(stack.declare(balancer("example.com/b", own)).up()).rejects.toThrow(
      /out of range.*was created again as it had been/,
    );
    expect((await space.get(service())).spec.loadBalancerClass).toBe("example.com/a");
    proxy.intercept = undefined;
    await stack.converge();
  });
});

test("a Pod is replaced in the up that creates its new ServiceAccount, and stays if that never comes", async () => {
  const account = (name) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } });
  const pod = (serviceAccountName) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "web" },
    spec: { serviceAccountName, containers: [{ name: "app", image: "nginx:1" }] },
  });
  const { space, stack } = await deployed([account("a"), pod("a")]);
  await stack.declare(account("a"), account("b"), pod("b")).converge();
  const uid = await uidOf(space, pod());
  stack.config.timeout = 0.5;
  await expect(stack.declare(account("a"), account("b"), pod("c")).up()).rejects.toThrow(
    'serviceaccount "c" not found',
  );
  expect(await uidOf(space, pod())).toBe(uid);
});

test("a Job that is deleted and cannot be created is no drift, and the next up creates it", async () => {
  const proxy = await proxied();
  const { stack } = await deployed([job()], { kubeconfig: proxy.kubeconfig, onDrift: "fail", timeout: 0.2 });
  proxy.intercept = (request, response) =>
    isWrite(request) && request.method !== "DELETE" && fail(response, 403, "Forbidden", "over quota");
  await expect(stack.declare(job({ image: "busybox:2" })).up()).rejects.toThrow("over quota");
  proxy.intercept = undefined;
  expect(await stack.converge()).toMatchObject([{ action: "create" }]);
});

test("a full quota stops a replacement before the delete, and the error says why", async () => {
  const { space, stack } = await deployed([service()]);
  const quota = await space.create({
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "one" },
    spec: { hard: { services: "1" } },
  });
  await eventually(async () => expect((await space.get(quota)).status.used).toEqual({ services: "1" }));
  await expect(stack.declare(service({ clusterIP: "None" })).up()).rejects.toThrow(
    /exceeded quota.*while the old object still counts/,
  );
  expect(await space.get(service())).toBeDefined();
});
