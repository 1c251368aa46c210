// Takes one chart through install, upgrade and uninstall twice: with the real Helm, and with kubesteady.
import { basePath } from "../../core/kube/discovery";
import { chartWith, configMapWith, hook, onlyIf, task } from "./charts";
import { cluster, run, Space } from "./cluster";
import { configMap, web } from "./manifests";
import { deployed } from "./stack";

/** Jest gives each test file a copy of the environment, which a child process does not get by itself. */
export const runHelm = (args, input = "") => run("env", [`PATH=${process.env.PATH}`, "helm", ...args], input);

const WATCHED = [
  ["v1", "configmaps"],
  ["batch/v1", "jobs"],
];
const isOurs = ({ metadata }) => metadata.name !== "kube-root-ca.crt";
const nameOf = ({ metadata }) => metadata.name;
const pathOf = (space, [apiVersion, plural]) => `${basePath(apiVersion)}/namespaces/${space.name}/${plural}`;

/** What was created and deleted since a version, in order. The objects of a release come in any order, as one entry. */
async function historySince(space, resourceVersion) {
  const query = { watch: "true", resourceVersion, timeoutSeconds: "1" };
  const streams = await Promise.all(
    WATCHED.map((type) => cluster.client.request("GET", pathOf(space, type), { query, text: true })),
  );
  const events = streams
    .flatMap((text) => text.split("\n").filter(Boolean))
    .map((line) => JSON.parse(line))
    .filter(({ object }) => isOurs(object))
    .sort((a, b) => a.object.metadata.resourceVersion - b.object.metadata.resourceVersion);
  const lines = events.flatMap(({ type, object }) => {
    if (!object.metadata.annotations?.["helm.sh/hook"]) return nameOf(object) === "a" ? "release written" : [];
    const ended = object.status?.conditions?.find(({ type }) => type === "Complete" || type === "Failed");
    return type === "MODIFIED" ? (ended ? `${ended.type} ${nameOf(object)}` : []) : `${type} ${nameOf(object)}`;
  });
  return lines.filter((line, index) => line !== lines[index - 1]);
}

/** What is in the namespace, without either tool's marks. */
async function contents(space) {
  const types = [...WATCHED, ["apps/v1", "deployments"]];
  const lists = await Promise.all(types.map((type) => cluster.client.request("GET", pathOf(space, type))));
  return lists
    .flatMap(({ items }) => items.filter(isOurs))
    .map((object) => [nameOf(object), object.data ?? object.spec.template.spec]);
}

/** For each step: whether it failed, and what it left. Then all that happened, in order. */
async function observe(space, steps) {
  const { metadata } = await cluster.client.request("GET", pathOf(space, WATCHED[0]));
  const results = [];
  for (const step of steps) {
    const failed = await step().then(
      () => false,
      (error) => (/hook|job/i.test(error.message) ? true : error.message),
    );
    results.push({ failed, objects: await contents(space) });
  }
  return { results, history: await historySince(space, metadata.resourceVersion) };
}

/** Each of `revisions` is a set of values. The last step is the uninstall. */
export async function besideHelm(chart, revisions, rollsBack = false) {
  const [theirs, { space, stack }] = await Promise.all([
    Space.create(),
    deployed([], rollsBack ? { onFailure: "rollback" } : {}),
  ]);
  const helm = (args, values = {}) => runHelm([...args, `--namespace=${theirs.name}`], JSON.stringify(values));
  const upgrade = (values) =>
    helm(["upgrade", "shop", chart, "--values=-"], values).catch(async (error) => {
      if (rollsBack) await helm(["rollback", "shop"]);
      throw error;
    });
  const up = (values) => {
    stack.program = { app: { helm: { chart, releaseName: "shop", values } } };
    return stack.up();
  };
  const [expected, actual] = await Promise.all([
    observe(theirs, [
      ...revisions.map(
        (values, index) => () =>
          index === 0 ? helm(["install", "shop", chart, "--values=-"], values) : upgrade(values),
      ),
      () => helm(["uninstall", "shop"]),
    ]),
    observe(space, [...revisions.map((values) => () => up(values)), () => stack.destroy()]),
  ]);
  return { expected, actual };
}

const kept = { ...configMap("kept"), metadata: { name: "kept", annotations: { "helm.sh/resource-policy": "keep" } } };

/** Every event, weights, deletion policies, and what a chart can ask about its release and its cluster. */
export const chartOfAllEvents = () =>
  chartWith({
    "a.yaml": configMapWith({
      color: "{{ .Values.color }}",
      upgrade: "{{ .Release.IsUpgrade }}",
      apis: '{{ .Capabilities.APIVersions.Has "policy/v1beta1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}',
      before: '{{ dig "data" "color" "none" (lookup "v1" "ConfigMap" .Release.Namespace "a") }}',
    }),
    "web.yaml": web({ replicas: 0, image: "web:{{ .Values.color }}" }),
    "kept.yaml": kept,
    "first.yaml": onlyIf(".Release.IsInstall", configMap("first")),
    "z.yaml": hook(configMap("z-lightest"), "Pre-Install, pre-upgrade", { weight: "-5" }),
    "b.yaml": hook(configMap("b-short-lived"), "pre-install,pre-upgrade", { policy: "hook-succeeded" }),
    "migrate.yaml": hook(task("migrate"), "pre-upgrade", { weight: "10" }),
    "note.yaml": hook(configMap("unweighted"), "post-install", { weight: "heavy" }),
    "seed.yaml": hook(configMap("seed"), "post-install", { weight: "2" }),
    "done.yaml": hook(configMap("done"), "post-upgrade,post-delete"),
    "backup.yaml": hook(configMap("backup"), "pre-delete"),
    "test.yaml": hook(configMap("test"), "test"),
  });

/** Its second hook fails while the image is "crash". */
export const chartWithFailingHook = (policy) =>
  chartWith({
    "a.yaml": configMapWith({ image: "{{ .Values.image }}" }),
    "before.yaml": hook(configMap("before"), "pre-upgrade", { weight: "1", policy: "hook-succeeded" }),
    "migrate.yaml": hook(task("migrate", "{{ .Values.image }}"), "pre-upgrade", { weight: "2", policy }),
    "after.yaml": hook(configMap("after"), "pre-upgrade", { weight: "3" }),
  });

/** Its upgrade fails while the image is "crash". The names of two rollback hooks show whose revision they are of. */
export const chartWithRollbackHooks = () =>
  chartWith({
    "a.yaml": configMapWith({ image: "{{ .Values.image }}" }),
    "check.yaml": hook(task("check", "{{ .Values.image }}"), "post-upgrade"),
    "before.yaml": hook(configMap("before-{{ .Values.image }}"), "pre-rollback", { weight: "-1" }),
    "undo.yaml": hook(task("undo"), "pre-rollback", { policy: "hook-succeeded" }),
    "after.yaml": hook(configMap("after-{{ .Values.image }}"), "post-rollback"),
  });
