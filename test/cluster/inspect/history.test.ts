import { setTimeout as sleep } from "node:timers/promises";
import { load } from "js-yaml";
import { parseObjectName, readHistory } from "../../../core/inspect";
import { openSession } from "../../../core/kube";
import { historyLines, renderLines } from "../../../core/report";
import { cluster, eventually } from "../../support/cluster";
import { snippets } from "../../support/docs";
import { envOf, web } from "../../support/manifests";
import { APP, deployed, RESTARTED_AT } from "../../support/stack";

const historyOf = (space, name, through = cluster) =>
  readHistory(through, { namespace: space.name, workload: name && parseObjectName(name) });

/** Does each step, and waits for the revision that it makes. */
async function afterSteps(space, name, steps) {
  for (const [index, step] of [() => undefined, ...steps].entries()) {
    await step();
    await eventually(
      async () => expect((await historyOf(space, name)).workloads[0].rollouts.at(-1).revision).toBe(index + 1),
      20,
    );
  }
  return historyOf(space, name);
}

test("a Deployment's rollouts have their causes, and one that only removed a stamp is needless", async () => {
  const version = (image, password) =>
    web({
      image,
      env: envOf(`PASSWORD=${password}`),
      container: { envFrom: [{ configMapRef: { name: "app.v2-x" } }] },
    });
  const { space, stack } = await deployed([version("nginx:1", "old-password")]);
  const history = await afterSteps(space, "deploy/web", [
    () => space.kubectl("rollout restart deployment/web"),
    () => space.stamp({ [RESTARTED_AT]: null }, "Terraform"),
    () => stack.declare(version("nginx:2", "new-password")).up(),
    () => space.editContainer({ env: envOf("STAKATER_APP_V2_X_CONFIGMAP=abc") }, "Reloader"),
    () => space.stamp({ "reloader.stakater.com/last-reloaded-from": '{"type":"SECRET","name":"db"}' }, "Reloader"),
    () => space.editContainer({ resources: { limits: { cpu: "1" } } }, "kubectl-set"),
    () => space.editContainer({ resources: { limits: { cpu: "2" } } }, "kubectl-set"),
    () => space.editContainer({ args: ["--token=some-password"] }, "kubectl-edit"),
    () => space.editContainer({ args: ["other"] }, "kubectl-edit"),
    () => space.kubectl("rollout undo deployment/web"),
  ]);
  const time = expect.stringMatching(/^\d{4}-/);
  expect(history.workloads[0].rollouts).toMatchObject([
    { cause: "created", time },
    { cause: "restart", tools: ["kubectl rollout restart"], changes: [{ type: "added", after: expect.any(String) }] },
    { cause: "stamp-removed", needless: true, returnsTo: 1, time: undefined },
    {
      cause: "up",
      time,
      changes: [{ before: "nginx:1", after: "nginx:2" }, { path: `${APP}.env[name=PASSWORD].value` }],
    },
    { cause: "restart", tools: ["Reloader"], configs: ["ConfigMap app.v2-x"] },
    { cause: "restart", configs: ["Secret db"] },
    { cause: "unknown" },
    { cause: "edit", managers: ["kubectl-set"], changes: [{ before: "1", after: "2" }] },
    { cause: "unknown" },
    { cause: "unknown" },
    { cause: "undo", returnsTo: 9, notAfter: time },
  ]);
  const text = renderLines(historyLines(history));
  expect(text + JSON.stringify(history)).not.toContain("-password");
  expect(text).toMatch(/Reloader, for Secret db\n[^]*11 rollouts, 1 needless\.\n$/);
});

test.each(["StatefulSet", "DaemonSet"])(
  "a %s has a history too, though it renumbers a template that returns",
  async (kind) => {
    const manifest = web({ kind });
    const { space } = await deployed([manifest]);
    // Times are kept to the second.
    const later = (step) => () => sleep(1100).then(step);
    const history = await afterSteps(space, `${kind}/web`, [
      later(() => space.kubectl(`rollout restart ${kind}/web`)),
      () => space.stamp({ [RESTARTED_AT]: null }, "helm", manifest),
    ]);
    expect(history.workloads[0].rollouts).toMatchObject([
      { revision: 1, cause: "created" },
      { revision: 2, cause: "restart" },
      { revision: 3, needless: true, returnsTo: 1, time: expect.any(String) },
    ]);
  },
);

test("the documented role reads a namespace, and what a role cannot list is named", async () => {
  const { space } = await deployed([web(), web({ kind: "StatefulSet", name: "db" })]);
  await Promise.all([afterSteps(space, "deploy/web", []), afterSteps(space, "sts/db", [])]);
  const as = async (rules) => openSession({ kubeconfig: await space.account(rules) }).cluster;
  const { rules } = load(snippets("docs/rbac.md", "yaml")[0]);
  const reader = await as(
    rules.map((rule) => ({ ...rule, verbs: rule.verbs.filter((verb) => /get|list/.test(verb)) })),
  );
  expect(await historyOf(space, undefined, reader)).toMatchObject({
    workloads: [{ name: "web", rollouts: [{ cause: "created" }] }],
    denied: [{ verb: "list", kind: "StatefulSet" }],
  });
  const narrow = await as([{ apiGroups: ["", "apps"], resources: ["configmaps", "deployments"], verbs: ["list"] }]);
  await expect(historyOf(space, "deploy/web", narrow)).rejects.toThrow("no permission to list replicasets");
  await expect(historyOf(space, "deploy/db")).rejects.toThrow(`Did you mean StatefulSet/db -n ${space.name}?`);
  await expect(historyOf(space, "cm/web")).rejects.toThrow("Only a Deployment, a StatefulSet or a DaemonSet");
});

test("kubectl is not named for a restart stamp that the program set", async () => {
  const { space, stack } = await deployed([web()]);
  const stamped = (value) => () => stack.declare(web({ annotations: { [RESTARTED_AT]: value } })).up();
  const history = await afterSteps(space, "deploy/web", [
    stamped("2020-01-01T00:00:00Z"),
    () => space.kubectl("rollout restart deployment/web"),
    stamped(new Date().toISOString()),
    stamped("again"),
  ]);
  expect(history.workloads[0].rollouts.map(({ cause }) => cause)).toEqual([
    "created",
    "unknown",
    "restart",
    "unknown",
    "up",
  ]);
});
