// The table of immutable fields stands in for a dry run, so the server is its oracle.
import { normalize } from "../../../core/merge/normalize";
import { recordDraftOfNew, rememberWrite } from "../../../core/merge/observe";
import { refOf } from "../../../core/model/object";
import { draftFor } from "../../../core/plan/object/draft-for";
import { mayNeedReplacement } from "../../../core/plan/object/dry-run";
import { combine } from "../../../core/rules/combine-settings";
import { RuleSet } from "../../../core/rules/rules";
import { cluster, Space, unique } from "../../support/cluster";
import { claim, job, service, web } from "../../support/manifests";

const kind = (apiVersion, name) => (fields) => ({ apiVersion, kind: name, metadata: {}, ...fields });
const suspended = (spec, podSpec = {}) => {
  const { template } = job().spec;
  return job({ spec: { suspend: true, template: { spec: { ...template.spec, ...podSpec } }, ...spec } });
};
const pod = (spec, container = {}) =>
  kind("v1", "Pod")({ spec: { containers: [{ name: "app", image: "nginx:1", ...container }], ...spec } });
const volume = (spec) =>
  kind(
    "v1",
    "PersistentVolume",
  )({
    spec: {
      accessModes: ["ReadWriteOnce"],
      storageClassName: "none",
      capacity: { storage: "1Gi" },
      hostPath: { path: "/a" },
      ...spec,
    },
  });
const driver = (spec) => kind("storage.k8s.io/v1", "CSIDriver")({ spec });
const tolerations = (count) => ["a", "b"].slice(0, count).map((key) => ({ key, operator: "Exists" }));

const named = (count, fields = {}) => ["a", "b"].slice(0, count).map((name) => ({ name, ...fields }));

/** Each goes from its version 1 to its version 2. */
const IMMUTABLE = {
  "a Job's completions": (n) => suspended({ completions: n }),
  "a Job's podFailurePolicy": (n) =>
    suspended({ podFailurePolicy: { rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [n] } }] } }),
  "a Job's backoffLimitPerIndex": (n) =>
    suspended({ completionMode: "Indexed", completions: 2, backoffLimitPerIndex: n }),
  "a Service's loadBalancerClass": (n) => service({ type: "LoadBalancer", loadBalancerClass: `example.com/v${n}` }),
  "a Pod's resources": (n) => pod({}, { resources: { limits: { cpu: `${n}` } } }),
  "a Pod's nodeSelector": (n) => pod({ nodeSelector: { zone: `${n}` } }),
  "a Pod's containers, by adding one": (n) => pod({ containers: named(n, { image: "nginx:1" }) }),
  "a Pod's containers, by removing one": (n) => pod({ containers: named(3 - n, { image: "nginx:1" }) }),
  "a Pod's init containers": (n) => pod({ initContainers: named(n, { image: "nginx:1" }) }),
  "a Pod's deadline, by raising it": (n) => pod({ activeDeadlineSeconds: 3000 * n }),
  "a Pod's deadline, by removing it": (n) => pod(n === 1 ? { activeDeadlineSeconds: 3000 } : {}),
  "a Pod's gates, by adding one": (n) => pod({ schedulingGates: named(n) }),
  "a gated Pod's nodeSelector": (n) => pod({ schedulingGates: named(1), nodeSelector: { zone: `${n}` } }),
  "a Pod's tolerations, by removing one": (n) => pod({ tolerations: tolerations(3 - n) }),
  "an indexed Job's completions alone": (n) => suspended({ completionMode: "Indexed", completions: n + 1 }),
  "a Job's completionMode": (n) => suspended({ completionMode: n === 1 ? "Indexed" : "NonIndexed", completions: 1 }),
  "a volume's source": (n) => volume({ hostPath: { path: `/${n}` } }),
  "a claim's volume": (n) => claim({ volumeName: `v${n}` }),
  "a quota's scopes": (n) =>
    kind("v1", "ResourceQuota")({ spec: { scopes: [n === 1 ? "Terminating" : "BestEffort"] } }),
  "an IngressClass's controller": (n) =>
    kind("networking.k8s.io/v1", "IngressClass")({ spec: { controller: `example.com/v${n}` } }),
  "a CSIDriver's attachRequired": (n) => driver({ attachRequired: n === 1 }),
  "an EndpointSlice's addressType": (n) =>
    kind("discovery.k8s.io/v1", "EndpointSlice")({ addressType: n === 1 ? "IPv4" : "IPv6" }),
  "an immutable ConfigMap's data": (n) => kind("v1", "ConfigMap")({ immutable: true, data: { n: `${n}` } }),
  "a StatefulSet's serviceName": (n) => web({ kind: "StatefulSet", replicas: 0, spec: { serviceName: `s${n}` } }),
};
const MUTABLE = {
  "a Job's parallelism": (n) => suspended({ parallelism: n }),
  "an indexed Job's completions, with its parallelism": (n) =>
    suspended({ completionMode: "Indexed", completions: n, parallelism: n }),
  "the nodeSelector of a Job that has not started": (n) => suspended({}, { nodeSelector: { zone: `${n}` } }),
  "a loadBalancerClass that comes with the type": (n) =>
    service(n === 1 ? {} : { type: "LoadBalancer", loadBalancerClass: "example.com/a" }),
  "a Pod's image": (n) => pod({}, { image: `nginx:${n}` }),
  "a Pod's tolerations, by adding one": (n) => pod({ tolerations: tolerations(n) }),
  "a volume's capacity": (n) => volume({ capacity: { storage: `${n}Gi` } }),
  "a Pod's deadline, by lowering it": (n) => pod({ activeDeadlineSeconds: 3000 / n }),
  "a Pod's gates, by removing one": (n) => pod({ schedulingGates: named(3 - n) }),
  "a gated Pod's nodeSelector, by adding to it": (n) =>
    pod({ schedulingGates: named(1), nodeSelector: n === 1 ? { a: "1" } : { a: "1", b: "2" } }),
  "a CSIDriver's requiresRepublish": (n) => driver({ requiresRepublish: n === 1 }),
  "a StatefulSet's minReadySeconds": (n) => web({ kind: "StatefulSet", replicas: 0, spec: { minReadySeconds: n } }),
};

const BY_VERSION = {
  "a StatefulSet's revisionHistoryLimit": (n) =>
    web({ kind: "StatefulSet", replicas: 0, spec: { revisionHistoryLimit: n } }),
  "a CSIDriver's podInfoOnMount": (n) => driver({ podInfoOnMount: n === 1 }),
  "a CSIDriver's fsGroupPolicy": (n) => driver({ fsGroupPolicy: n === 1 ? "File" : "None" }),
};

let space;
beforeAll(async () => {
  space = await Space.create();
  await space.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } }, "test");
});

async function verdicts(version) {
  const { namespaced } = await cluster.discovery.find(version(1));
  const name = unique();
  const [first, second] = [1, 2].map((n) =>
    normalize({ manifest: { ...version(n), metadata: { name } } }, namespaced ? space.name : undefined),
  );
  const live = await cluster.apply(first.manifest, false);
  const last = rememberWrite(recordDraftOfNew(first.manifest), live);
  const draft = await draftFor(cluster, new RuleSet(combine()), second, live, last);
  const write = draft.patch ? cluster.patch(refOf(live), draft.patch, true) : cluster.apply(draft.body, true);
  const server = await write.then(
    () => false,
    (error) => mayNeedReplacement(live, error) || error.message,
  );
  await cluster.delete({ ref: refOf(live), uid: live.metadata.uid });
  return { table: draft.looksImmutable, server };
}

test.each(Object.entries(IMMUTABLE))("%s cannot change", async (_field, version) => {
  expect(await verdicts(version)).toEqual({ table: true, server: true });
});

test.each(Object.entries(MUTABLE))("%s can change", async (_field, version) => {
  expect(await verdicts(version)).toEqual({ table: false, server: false });
});

test.each(Object.entries(BY_VERSION))("%s can change if this version allows it", async (_field, version) => {
  const { table, server } = await verdicts(version);
  expect(table).toBe(server);
});
