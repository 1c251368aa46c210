// Runs one command with one of its requests going wrong, then once more in good health, and looks at what is left.
import { startProxy } from "../../sandbox/proxy";
import { chartWith, hook, secretWith, task } from "./charts";
import { cluster, eventually, Space, unique } from "./cluster";
import { claim, configMap, namespace, web } from "./manifests";
import { fail, isWrite } from "./proxy";
import { RESTARTED_AT, TestStack } from "./stack";
import { claimTemplate, provision } from "./volumes";

const chart = chartWith({
  "release.yaml": configMap("release", { version: "{{ .Values.version }}" }),
  "password.yaml": hook(secretWith({ password: "hunter2" }, "password"), "pre-install,pre-upgrade", { weight: "-1" }),
  "migrate.yaml": hook(task("migrate"), "pre-install,pre-upgrade"),
  "seed.yaml": hook({ ...task(""), metadata: { generateName: "seed-" } }, "post-install,post-upgrade", {
    policy: "hook-succeeded",
  }),
  "backup.yaml": hook(task("backup"), "pre-delete", { policy: "hook-succeeded" }),
  "farewell.yaml": hook(task("farewell"), "post-delete"),
});

function workload(name, labels, more = {}) {
  const manifest = web({ name, ...more, spec: { selector: { matchLabels: labels }, ...more.spec } });
  manifest.spec.template.metadata = { labels };
  return manifest;
}
const database = (className, size) =>
  workload(
    "db",
    { app: "db" },
    {
      kind: "StatefulSet",
      spec: {
        podManagementPolicy: "Parallel",
        volumeClaimTemplates: [claimTemplate("data", size, className)],
        persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" },
      },
    },
  );
const DB = database("", "");
const THEIRS = configMap("theirs", { color: "red" });

/** The second version has a create, an update, a replacement, a grown StatefulSet, hooks, a Patch and a prune. */
function programOf(name, version, hasPatch = false) {
  const objects = [
    configMap(version === 1 ? "old" : "new"),
    workload("web", { app: "web" }, { image: `web:${version}` }),
    workload("api", { app: `api-${version}` }),
    database(name, `${version}Gi`),
  ];
  return {
    namespace: { manifest: namespace(name) },
    app: { objects, helm: { chart, values: { version } } },
    ...(hasPatch && { patch: { patch: configMap("theirs", { color: "blue" }) } }),
  };
}

const KINDS = [
  ...["ConfigMap", "Secret", "PersistentVolumeClaim", "Pod"].map((kind) => ({ apiVersion: "v1", kind })),
  ...["Deployment", "StatefulSet"].map((kind) => ({ apiVersion: "apps/v1", kind })),
  { apiVersion: "batch/v1", kind: "Job" },
];

async function objectsIn(space) {
  const lists = await Promise.all(KINDS.map((type) => cluster.list(type, { namespace: space.name })));
  const counts = ({ kind, metadata }) =>
    !metadata.deletionTimestamp &&
    metadata.name !== "kube-root-ca.crt" &&
    (kind !== "Pod" || /^db-/.test(metadata.name));
  return new Map(
    lists
      .flat()
      .filter(counts)
      .map((object) => [`${object.kind} ${object.metadata.name}`, object]),
  );
}

/** What two runs in different namespaces should agree on. */
async function contentsOf(space) {
  const entries = [...(await objectsIn(space))].map(([id, { kind, data, spec, metadata }]) => {
    const own = {
      data,
      managed: "kubesteady/owner" in (metadata.labels ?? {}),
      marks: Object.keys(metadata.annotations ?? {}).filter((key) => key.startsWith("kubesteady/")),
    };
    if (kind === "PersistentVolumeClaim") return [id, { size: spec.resources.requests.storage }];
    return [id, kind === "Pod" ? {} : kind === "Job" ? own : { ...own, spec }];
  });
  return JSON.parse(JSON.stringify(Object.fromEntries(entries)).replaceAll(space.name, "NAME"));
}

/** The names of the Jobs that were created since a version. */
async function jobsSince(space, resourceVersion) {
  const query = { watch: "true", resourceVersion, timeoutSeconds: "1" };
  const text = await cluster.client.request("GET", `/apis/batch/v1/namespaces/${space.name}/jobs`, {
    query,
    text: true,
  });
  const events = text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return events
    .filter(({ type }) => type === "ADDED")
    .map(({ object }) => object.metadata.generateName ?? object.metadata.name);
}

/** What people and another stack do between two ups. */
async function liveIn(space) {
  await space.create(THEIRS);
  await space.kubectl("scale statefulset/db --replicas=2");
  await space.stamp({ [RESTARTED_AT]: "noon" }, "kubectl-rollout", DB);
  const prod = new TestStack({ namespace: space.name, wait: false, rules: [{ retain: true }] });
  prod.program = { data: { manifest: claim(), protect: true } };
  await prod.up();
  await eventually(async () => {
    const [{ status, metadata }, objects] = [await space.get(DB), await objectsIn(space)];
    expect(status).toMatchObject({ observedGeneration: metadata.generation, updatedReplicas: 2, availableReplicas: 2 });
    for (const n of [0, 1]) expect(objects.get(`PersistentVolumeClaim data-db-${n}`).status.phase).toBe("Bound");
  });
}

const SAME_OBJECT = ["ConfigMap theirs", "PersistentVolumeClaim data"];
const RETAINED = ["Secret password", "PersistentVolumeClaim data-db-0", "PersistentVolumeClaim data-db-1"];

const UP = {
  version: 2,
  run: (stack) => stack.up(),
  rules: ["password", "data-db-*"].map((name) => ({ match: { name }, retain: true })),
  intact: [...SAME_OBJECT, ...RETAINED, "Pod db-0", "Pod db-1", "Deployment web", "ConfigMap release"],
  present: ["Deployment api"],
};

/** `intact` must remain the very objects that they were, and `present` must exist after the failure. */
export const SCENARIOS = {
  install: { version: 1, isFirst: true, run: (stack) => stack.up(), intact: [], present: [] },
  up: UP,
  rollback: { ...UP, onFailure: "rollback" },
  destroy: { version: 1, isDeployed: true, run: (stack) => stack.destroy(), intact: SAME_OBJECT, present: [] },
};

/** Stands for the first attempt at each read and dry run, all in one run. */
export const EVERY_READ = "every read";
export const isRead = (name) => /^GET|dry run/.test(name);

/** Names each request the same way in every run: `GET /api/v1/… #2` is the second of its kind. */
function namer(space) {
  const counts = new Map();
  return ({ method, url }) => {
    const [path, query = ""] = url
      .replaceAll(space.name, "NAME")
      .replace(/seed-\w+/, "seed-")
      .split("?");
    const name = `${method} ${path}${query.includes("dryRun") ? " (dry run)" : ""}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${name} #${counts.get(name)}`;
  };
}

const ANSWERS = {
  403: (response) => fail(response, 403, "Forbidden", 'User "ci" cannot use resource "this"'),
  500: (response) => fail(response, 500, "InternalError", "etcd is down", { "retry-after": "0" }),
  "lost reply": (response, forward) => forward().then(() => !!response.destroy()),
};
export const FAULTS = Object.keys(ANSWERS);

const DECLARED = [
  "ConfigMap release",
  "ConfigMap old",
  "ConfigMap new",
  "Deployment web",
  "Deployment api",
  "StatefulSet db",
];
const fieldsOf = (object) => JSON.stringify([object?.data, object?.spec?.template, object?.spec?.replicas]);

/** A namespace and a stack that are ready for a scenario's command. */
export class Trial {
  space = new Space(unique());
  requests = [];

  static async prepare(scenario) {
    const trial = Object.assign(new Trial(), { scenario, proxy: await startProxy(process.env.KUBECONFIG) });
    const { space, proxy } = trial;
    const { version, isFirst, isDeployed, onFailure, rules } = scenario;
    const stack = new TestStack({
      namespace: space.name,
      kubeconfig: proxy.kubeconfig,
      timeout: 120,
      onFailure,
      rules,
    });
    for (const n of [0, 1]) await provision(space, `data-db-${n}`, space.name, true);
    if (!isFirst) {
      stack.program = programOf(space.name, 1);
      await stack.up();
      await liveIn(space);
    }
    stack.program = programOf(space.name, version, !isFirst);
    if (isDeployed) await stack.up();
    const { metadata } = await cluster.client.request("GET", `/apis/batch/v1/namespaces/${space.name}/jobs`);
    return Object.assign(trial, { stack, before: await objectsIn(space), since: metadata.resourceVersion });
  }

  /** Runs the command. `hit` says whether the request was made, and `wrote` whether anything has changed. */
  async disturb(faulty = undefined, fault = undefined) {
    const { proxy, stack, scenario } = this;
    const [nameOf, hits, state] = [namer(this.space), new Set(), JSON.stringify([...stack.state])];
    this.requests = [];
    proxy.requests.length = 0;
    proxy.intercept = (request, response, forward) => {
      const text = request.method + request.url + request.body;
      // A 500 stays until the client gives up.
      if (hits.has(text)) return fault === "500" && ANSWERS[fault](response);
      const name = nameOf(request);
      this.requests.push(name);
      if (name !== faulty && !(faulty === EVERY_READ && isRead(name))) return false;
      hits.add(text);
      return ANSWERS[fault](response, forward);
    };
    const error = await scenario.run(stack).then(
      () => undefined,
      ({ message }) => message,
    );
    proxy.intercept = undefined;
    return {
      error,
      hit: hits.size > 0,
      wrote: proxy.requests.some(isWrite) || JSON.stringify([...stack.state]) !== state,
    };
  }

  /** Runs the command again in good health. Gives what was lost on the way, and the Jobs of both runs. */
  async recover(isRolledBack) {
    const { space, stack, scenario, before } = this;
    const between = await objectsIn(space);
    await scenario.run(stack);
    if (stack.state.size > 0) await stack.expectEmpty();
    const after = await objectsIn(space);
    const isSame = (id) =>
      [between, after].every((objects) => objects.get(id)?.metadata.uid === before.get(id).metadata.uid);
    const lost = [
      ...scenario.intact.filter((id) => !isSame(id)),
      ...scenario.present.filter((id) => !between.has(id)),
      ...DECLARED.filter((id) => isRolledBack && fieldsOf(between.get(id)) !== fieldsOf(before.get(id))),
    ];
    return { lost, jobs: (await jobsSince(space, this.since)).sort() };
  }

  contents = () => contentsOf(this.space);

  close() {
    this.proxy.close();
  }
}
