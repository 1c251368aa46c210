import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { renderLines, statusLines } from "../../../core/report";
import { chartWith } from "../../support/charts";
import { cluster, eventually, unique } from "../../support/cluster";
import { statusOf } from "../../support/inspect";
import { claim, configMap, job, secret, web, widgets } from "../../support/manifests";
import { deployed } from "../../support/stack";

const objectsOf = async (stack) => (await statusOf(stack)).flatMap(({ objects }) => objects);
const find = async (stack, kind, name = "web") =>
  (await objectsOf(stack)).find((one) => one.kind === kind && one.name === name);
const textOf = async (stack) =>
  renderLines(statusLines({ project: "p", stack: "s", resources: await statusOf(stack) }));
/** The server's times are in whole seconds. */
const nextSecond = () => sleep(1100);

test("lists each resource's objects, and gives the cause of an unhealthy one in the words of the failed wait", async () => {
  const { space, stack } = await deployed([], { wait: true, giveUpAfter: 1 });
  stack.program = {
    config: { objects: [configMap("settings")] },
    app: { objects: [web({ replicas: 2, image: "broken:1" })] },
  };
  const failure = await stack.up().catch((error) => error.message);

  const [config, app] = await statusOf(stack);
  expect(config).toMatchObject({ name: "config", objects: [{ name: "settings", health: "healthy" }] });
  expect(app.objects).toMatchObject([{ health: "unhealthy", pods: { ready: 0, wanted: 2 }, images: ["broken:1"] }]);
  const [{ causes }] = app.objects;
  expect(causes).toEqual([expect.stringContaining("cannot pull broken:1")]);
  expect(failure).toContain(causes[0]);
  expect(await textOf(stack)).toMatch(
    new RegExp(`^! Deployment ${space.name}/web is unhealthy: 0 of 2 .*\n +\\| pod .*cannot pull`),
  );

  stack.program.app.objects = [web({ replicas: 2 })];
  await stack.up();
  expect(await find(stack, "Deployment")).toMatchObject({ health: "healthy", pods: { ready: 2, wanted: 2 } });
  expect(await textOf(stack)).toMatch(/p\/s: 2 objects: 2 healthy\.\n$/);
});

test("calls nothing healthy that is missing, paused without its pods, or silent", async () => {
  const [reporting, plain] = [widgets(unique(), { status: true }), widgets(unique())];
  for (const { crd } of [reporting, plain]) await cluster.create(crd, false);
  const { space, stack } = await deployed([
    configMap("gone"),
    claim(),
    web({ spec: { paused: true } }),
    job({ name: "finished", spec: { ttlSecondsAfterFinished: 0 } }),
    reporting.widget({}, { name: "reporting" }),
    plain.widget({}, { name: "plain" }),
  ]);
  await space.delete(configMap("gone"));
  await eventually(async () => expect(await space.get(job({ name: "finished" }))).toBeUndefined());

  expect(
    Object.fromEntries((await objectsOf(stack)).map(({ name, health, reason }) => [name, [health, reason]])),
  ).toEqual({
    gone: ["unhealthy", "it is missing from the cluster"],
    data: ["unknown", "it has no volume yet"],
    web: ["unhealthy", "it is paused, and 0 of 1 pods are ready"],
    finished: ["healthy", undefined],
    reporting: ["unknown", "it reports no status"],
    plain: ["healthy", undefined],
  });
});

describe("stale pods", () => {
  const keyOf = (name, key) => ({ name: key, valueFrom: { configMapKeyRef: { name, key } } });
  const staleOf = async (stack, field = "stale") => (await find(stack, "Deployment"))[field]?.map(({ name }) => name);

  test("are those that started before a value that they read changed, also in another resource", async () => {
    const { space, stack } = await deployed([], { wait: true });
    const declare = async (data, labels) => {
      const app = { objects: [web({ env: [keyOf("settings", "read")] })] };
      stack.program = { config: { objects: [configMap("settings", data, { labels })] }, app };
      await stack.up();
    };
    await declare({ read: "1", other: "1" });
    await nextSecond();
    await declare({ read: "1", other: "1" }, { version: "2" });
    expect(await staleOf(stack)).toBeUndefined();
    await declare({ read: "1", other: "2" }, { version: "2" });
    await space.kubectl("annotate configmap/settings a=b");
    expect(await staleOf(stack)).toBeUndefined();

    await declare({ read: "2", other: "2" });
    expect(await find(stack, "Deployment")).toMatchObject({
      health: "healthy",
      stale: [{ kind: "ConfigMap", name: "settings", pods: 1 }],
    });
    await declare({ read: "2", other: "2" }, { version: "3" });
    expect(await textOf(stack)).toMatch(/web is stale.*\n +\| ConfigMap settings changed at .*, after 1 pod started/);

    await space.kubectl("rollout restart deploy/web");
    await space.kubectl("rollout status deploy/web");
    expect(await staleOf(stack)).toBeUndefined();
  });

  test("count config from outside the stack and a removed key, but not an adoption or a mounted file", async () => {
    const { space, stack } = await deployed([], { wait: true, adopt: true });
    const [adopted, outside, mounted] = [
      configMap("adopted", { a: "1", b: "2" }),
      secret("outside", { a: "1" }),
      configMap("mounted"),
    ];
    const workload = web({
      container: {
        envFrom: [{ configMapRef: { name: "adopted" } }, { secretRef: { name: "outside" } }],
        volumeMounts: [{ name: "files", mountPath: "/files" }],
      },
      pod: { volumes: [{ name: "files", configMap: { name: "mounted" } }] },
    });
    for (const manifest of [adopted, outside, mounted, workload]) await space.kubectl("create -f -", manifest);
    await space.kubectl("rollout status deploy/web");
    await nextSecond();
    await stack.declare(adopted, workload).up();
    await space.patch({ data: { key: "new" } }, "kubectl-edit", mounted);
    expect([await staleOf(stack), await staleOf(stack, "newerFiles")]).toEqual([undefined, ["mounted"]]);

    await space.patch({ stringData: { a: "2" } }, "vault", outside);
    expect(await staleOf(stack)).toEqual(["outside"]);
    await stack.declare(configMap("adopted", { a: "1" }), workload).up();
    expect(await staleOf(stack)).toEqual(["adopted", "outside"]);
  });
});

test("shows a chart's version, holds, labels that wait for a rollout, and a Patch's object", async () => {
  const { space, stack } = await deployed([], { wait: true, rules: [{ labels: ["^team$"], withNextRollout: true }] });
  const labelled = web();
  labelled.spec.template.metadata = { labels: { app: "web", team: "{{ .Values.team }}" } };
  const chart = chartWith({ "web.yaml": labelled });
  await space.create(configMap("theirs"));
  for (const team of ["red", "blue"]) {
    stack.program = {
      shop: { helm: { chart, values: { team } } },
      edit: { patch: configMap("theirs", { more: "1" }) },
    };
    await stack.up();
  }
  await space.kubectl(["annotate", "deploy/web", "kubesteady/hold=incident 7"]);

  expect(await statusOf(stack)).toMatchObject([
    {
      charts: [{ release: `${space.name}/shop`, chart: "shop", version: "1.0.0" }],
      objects: [{ hold: "incident 7", postponed: [{ before: "red", after: "blue" }] }],
    },
    { name: "edit", patch: true, objects: [{ name: "theirs", health: "healthy" }] },
  ]);
  const text = await textOf(stack);
  for (const part of ['is on hold: "incident 7"', 'labels.team: "red" -> "blue"', "chart shop 1.0.0"])
    expect(text).toContain(part);
});

test("masks the secrets of any resource in images, causes and holds", async () => {
  const [image, password] = ["registry.example.com/broken-private:1", "correct-horse-battery"];
  const { space, stack } = await deployed([]);
  stack.program = {
    app: { objects: [web({ image: pulumi.secret(image) })] },
    keys: { objects: [secret("db", { password })] },
    edit: { patch: { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", labels: { a: "b" } } } },
  };
  await stack.up();
  await space.kubectl(["annotate", "deploy/web", `kubesteady/hold=rotating ${password}`]);

  await eventually(async () =>
    expect((await find(stack, "Deployment")).causes).toEqual([expect.stringContaining("cannot pull [secret]")]),
  );
  expect(await find(stack, "Deployment")).toMatchObject({ images: ["[secret]"], hold: "rotating [secret]" });
  expect(JSON.stringify(await statusOf(stack))).not.toMatch(/broken-private|horse/);
});

test("under the view role, says what it could not read", async () => {
  const workload = web({ container: { envFrom: [{ secretRef: { name: "db" } }] } });
  const { space, stack } = await deployed([workload, secret("db", { password: "hunter2" })], { wait: true });
  stack.config.kubeconfig = await space.account("view");

  expect(await find(stack, "Deployment")).toMatchObject({ health: "healthy", unread: ["Secret"] });
  expect(await find(stack, "Secret", "db")).toMatchObject({ health: "unknown", unreadable: true });
  expect(await textOf(stack)).toContain("2 objects: 1 not known and 1 healthy.");
});
