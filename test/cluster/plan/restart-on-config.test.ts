import { load } from "js-yaml";
import { renderText } from "../../../core/report";
import { eventually, folderWith } from "../../support/cluster";
import { snippets } from "../../support/docs";
import { explained } from "../../support/inspect";
import { configMap, secret, web } from "../../support/manifests";
import { proxied } from "../../support/proxy";
import { report } from "../../support/reports";
import { deployed } from "../../support/stack";

afterEach(() => delete process.env.KUBESTEADY_APPROVED_PLAN);

const ON = { restartOnConfigChange: true };
const STAMP = "kubesteady/restarted-for";

const settings = (PORT, more = {}) => configMap("settings", { PORT, UNREAD: "1", ...more });
const fromKey = (key, source = "configMapKeyRef", name = "settings") => ({
  name: key,
  valueFrom: { [source]: { name, key } },
});
const reader = (rest = {}) => web({ env: [fromKey("PORT")], ...rest });
const rolling = (plans) =>
  plans
    .filter(({ rollout }) => rollout)
    .map(({ name }) => name)
    .sort();
const marks = async (space, config = settings("")) =>
  Object.keys((await space.get(config)).metadata.annotations ?? {}).filter((key) => key.includes("restart"));

/** How many templates web has had. A second write in quick succession may not get a revision of its own. */
const writes = async (space) => (await space.get()).metadata.generation;

/** Declares the config and the workload as two resources, in this order. */
const apart = (stack, order, config, workload) => {
  const entries = [
    ["config", { objects: [config] }],
    ["app", { objects: [workload] }],
  ];
  stack.program = Object.fromEntries(order === "config first" ? entries : entries.reverse());
  return stack;
};
const ORDERS = ["config first", "workload first"];

test("only a workload that reads a changed key restarts, as env or as a file", async () => {
  const mounted = (volume, subPath = undefined) => ({
    container: { volumeMounts: [{ name: "v", mountPath: "/etc/app", subPath }] },
    pod: { volumes: [{ name: "v", ...volume }] },
  });
  const only = (key) => ({ name: "settings", items: [{ key, path: "file" }] });
  const workloads = [
    reader(),
    web({ name: "all", kind: "StatefulSet", container: { envFrom: [{ configMapRef: { name: "settings" } }] } }),
    web({ name: "folder", kind: "DaemonSet", ...mounted({ configMap: { name: "settings" } }) }),
    web({ name: "item", ...mounted({ projected: { sources: [{ configMap: only("PORT") }] } }) }),
    web({ name: "other-item", ...mounted({ configMap: only("UNREAD") }) }),
    web({ name: "other-file", ...mounted({ configMap: { name: "settings" } }, "UNREAD") }),
    web({ name: "unmounted", pod: { volumes: [{ name: "v", configMap: { name: "settings" } }] } }),
    reader({ name: "exempt" }),
  ];
  const rules = [{ match: { name: "exempt" }, restartOnConfigChange: false }];
  const { space, stack } = await deployed([settings("1"), ...workloads], { ...ON, rules });
  const plans = await stack.declare(settings("2"), ...workloads).converge();
  expect(rolling(plans)).toEqual(["all", "folder", "item", "web"]);
  expect(plans[0].keepOldValues).toEqual([`Deployment ${space.name}/exempt`]);
  expect(renderText(report(plans))).toContain("web  (pods will roll: it reads PORT in ConfigMap settings");
  expect(plans[0].offer).toBeUndefined();
  expect(await space.revision()).toBe(2);
  expect(await marks(space)).toEqual([]);
  expect(await stack.drift()).toEqual([]);
  expect(stack.said.filter((line) => line.includes("warning"))).toEqual([]);
  expect(rolling(await stack.declare(settings("2", { NEW: "1" }), ...workloads).converge())).toEqual(["all", "folder"]);
});

test("turning it on or off restarts nothing, nor does someone else's edit of the config", async () => {
  const { space, stack } = await deployed([settings("1"), reader()]);
  const [offering] = await stack.declare(settings("2"), reader()).converge();
  expect(renderText(report([offering]))).toContain("kubesteady:restartOnConfigChange: true");
  stack.config.restartOnConfigChange = true;
  expect(await stack.converge()).toEqual([]);
  await space.patch({ data: { THEIRS: "1" } }, "someone", settings(""));
  expect(rolling(await stack.converge())).toEqual([]);
  expect(await space.revision()).toBe(1);

  await stack.declare(settings("3"), reader()).converge();
  stack.config = { ...stack.config, restartOnConfigChange: false, builtinRules: false };
  expect(rolling(await stack.declare(settings("4"), reader({ replicas: 2 })).converge())).toEqual([]);
  expect(await space.revision()).toBe(2);
});

test("every change restarts anew, also a way back and a revert of drift, and takes a waiting label along", async () => {
  const rules = [{ annotations: ["^version$"], withNextRollout: true }];
  const at = (version) => reader({ annotations: { version } });
  const { space, stack } = await deployed([settings("1"), at("1")], { ...ON, rules });
  expect(rolling(await stack.declare(settings("1"), at("2")).converge())).toEqual([]);
  for (const port of ["2", "1"])
    expect(rolling(await stack.declare(settings(port), at("2")).converge())).toEqual(["web"]);
  await space.patch({ data: { PORT: "9" } }, "kubectl-edit", settings(""));
  expect(rolling(await stack.converge())).toEqual(["web"]);
  expect(await space.revision()).toBe(4);
  expect((await space.template()).metadata.annotations.version).toBe("2");
});

test("what it leaves in the cluster does not depend on a secret's value", async () => {
  const leftBy = async (password) => {
    const workload = web({ env: [fromKey("password", "secretKeyRef", "db")] });
    const { space, stack } = await deployed([], ON);
    await apart(stack, "config first", secret("db", { password: "first-value" }), workload).up();
    await space.revision();
    await apart(stack, "config first", secret("db", { password }), workload).up({ target: ["config"] });
    const { annotations } = (await space.get(secret("db", {}))).metadata;
    const due = Object.entries(annotations).flatMap(([key, value]) => (key.includes("restart") ? value : []));
    await stack.up();
    return [due, (await space.template()).metadata.annotations];
  };
  const mark = "password in Secret db #1";
  expect(await Promise.all([leftBy("second-value"), leftBy("another-one")])).toEqual(
    Array(2).fill([[mark], { [STAMP]: mark }]),
  );
});

describe.each(ORDERS)("in two resources, %s", (order) => {
  const start = async (config = {}) => {
    const { space, stack } = await deployed([], { ...ON, ...config });
    await apart(stack, order, settings("1"), reader()).up();
    return { space, stack };
  };

  test("it restarts once, as the confirmed plan said, and the up waits for it", async () => {
    const { space, stack } = await start({ wait: true });
    const plans = await apart(stack, order, settings("2"), reader()).preview();
    expect(plans.find(({ name }) => name === "web")).toMatchObject({
      rollout: true,
      restartedFor: ["PORT in ConfigMap settings"],
    });
    expect(plans.some(({ keepOldValues, notes }) => keepOldValues ?? notes)).toBe(false);
    await stack.confirmedUp(() => undefined);
    expect((await space.get()).status).toMatchObject({ observedGeneration: 2, replicas: 1, updatedReplicas: 1 });
    expect(await marks(space)).toEqual([]);
    await stack.expectEmpty();
    expect(await stack.drift()).toEqual([]);
    expect(rolling(await apart(stack, order, settings("2"), reader({ replicas: 2 })).converge())).toEqual([]);
  });

  test("side by side, a new image and new config make one write, after the config's", async () => {
    const { space, stack } = await start();
    await apart(stack, order, settings("2"), reader({ image: "nginx:2" })).up({ sideBySide: true });
    expect(await writes(space)).toBe(2);
    expect(await space.template()).toMatchObject({
      metadata: { annotations: { [STAMP]: "PORT in ConfigMap settings #1" } },
    });
    expect(stack.said.filter((line) => line.includes("warning"))).toEqual([]);
    await stack.expectEmpty();
  });

  test("a hold keeps the restart for later, unless someone restarts it meanwhile", async () => {
    const { space, stack } = await start();
    const change = async (port) => {
      await space.kubectl("annotate deployment/web kubesteady/hold=incident");
      const plans = await apart(stack, order, settings(port), reader()).up();
      expect(plans.find(({ name }) => name === "web")).toMatchObject({
        held: true,
        rollout: false,
        changes: { length: 1 },
      });
      await stack.preview();
      expect(stack.changed).toBe(false);
    };
    await change("2");
    expect(await space.revision()).toBe(1);
    await space.kubectl("annotate deployment/web kubesteady/hold-");
    expect(rolling(await stack.converge())).toEqual(["web"]);

    await change("3");
    // The server keeps times in seconds.
    await new Promise((resolve) => setTimeout(resolve, 1100));
    await space.kubectl("rollout restart deployment/web");
    await space.kubectl("annotate deployment/web kubesteady/hold-");
    expect(rolling(await stack.converge())).toEqual([]);
    expect(await marks(space)).toEqual([]);
    expect(await space.revision()).toBe(3);
  });

  test("a restart that is still due is dropped when the setting goes off, and does not come back with it", async () => {
    const { space, stack } = await start();
    await apart(stack, order, settings("2"), reader()).up({ target: ["config"] });
    for (const restartOnConfigChange of [false, true]) {
      stack.config.restartOnConfigChange = restartOnConfigChange;
      await stack.converge();
    }
    expect(await space.revision()).toBe(1);
  });

  test("Reloader's restart is the only one, and without Reloader kubesteady makes it", async () => {
    const watched = reader({ metadata: { annotations: { "reloader.stakater.com/auto": "true" } } });
    const { space, stack } = await deployed([], { ...ON, wait: true });
    await apart(stack, order, settings("1"), watched).up();
    const up = apart(stack, order, settings("2"), watched).up();
    await eventually(async () => expect((await space.get(settings(""))).data.PORT).toBe("2"));
    await space.editContainer({ env: [{ name: "STAKATER_SETTINGS_CONFIGMAP", value: "2" }] }, "Reloader");
    expect(rolling(await up)).toEqual(["web"]);
    expect((await space.get()).status).toMatchObject({ observedGeneration: 2, replicas: 1, updatedReplicas: 1 });
    await stack.expectEmpty();

    await new Promise((resolve) => setTimeout(resolve, 1100));
    Object.assign(stack.config, { wait: false, timeout: 0.3 });
    await apart(stack, order, settings("3"), watched).converge();
    expect(await space.revision()).toBe(3);
    expect(stack.said.filter((line) => line.includes("warning"))).toEqual([]);
  });
});

test("where the config's resource waits for the workload's, the plan says that it may roll twice", async () => {
  const { space, stack } = await deployed([], { ...ON, timeout: 0.3 });
  await apart(stack, "workload first", settings("1"), reader()).up();
  const plans = await apart(stack, "workload first", settings("2"), reader({ image: "nginx:2" })).converge();
  expect(plans.find(({ name }) => name === "web").notes).toEqual([
    expect.stringMatching(/may roll twice.* let "app" depend on "config"/),
  ]);
  expect((await space.template()).metadata.annotations[STAMP]).toContain("PORT");
});

test("a workload in an earlier wave than its config restarts after that all the same", async () => {
  const rules = [{ match: { kind: "ConfigMap" }, wave: 1 }, { wait: false }];
  const { space, stack } = await deployed([settings("1"), reader()], { ...ON, rules });
  expect(rolling(await stack.declare(settings("2"), reader()).converge())).toEqual(["web"]);
  expect(await writes(space)).toBe(2);
});

test("two configs of two later resources make one restart", async () => {
  const { space, stack } = await deployed([], ON);
  const declare = (value) => ({
    app: { objects: [web({ env: [fromKey("PORT"), fromKey("password", "secretKeyRef", "db")] })] },
    config: { manifest: settings(value) },
    db: { manifest: secret("db", { password: `password-${value}` }) },
  });
  stack.program = declare("1");
  await stack.up();
  stack.program = declare("2");
  await stack.up({ sideBySide: true });
  expect(await writes(space)).toBe(2);
  expect((await space.template()).metadata.annotations[STAMP]).toBe(
    "PORT in ConfigMap settings #1; password in Secret db #1",
  );
  await stack.expectEmpty();
});

test("a Patch of the config restarts its readers when it is made, changed and removed", async () => {
  const { space, stack } = await deployed([], ON);
  await space.create(settings("1"));
  await stack.declare(reader()).up();
  for (const port of ["2", "3", undefined]) {
    stack.program = { app: stack.program.app, ...(port && { port: { patch: configMap("settings", { PORT: port }) } }) };
    expect(rolling(await stack.up())).toEqual(["web"]);
    await stack.expectEmpty();
    expect(await marks(space)).toEqual([]);
  }
  expect(await writes(space)).toBe(4);
});

test("a workload that is created before its optional config restarts for it", async () => {
  const { space, stack } = await deployed([], ON);
  const optional = web({ container: { envFrom: [{ configMapRef: { name: "settings", optional: true } }] } });
  await apart(stack, "workload first", settings("1"), optional).confirmedUp(() => undefined);
  expect(await writes(space)).toBe(2);
  await stack.expectEmpty();
});

describe("a run that ends between the two writes", () => {
  test.each(["2", "3"])("is finished by the next, which has the value %s", async (port) => {
    const { space, stack } = await deployed([], ON);
    await apart(stack, "config first", settings("1"), reader()).up();
    await expect(apart(stack, "config first", settings("2"), reader()).up({ killAt: "config" })).rejects.toThrow(
      "killed",
    );
    expect(await space.revision()).toBe(1);
    expect(rolling(await apart(stack, "config first", settings(port), reader()).converge())).toEqual(["web"]);
    expect(await space.revision()).toBe(2);
    expect(await marks(space)).toEqual([]);
  });

  test("and one that ends after the restart does not restart again", async () => {
    const { space, stack } = await deployed([settings("1"), reader()], ON);
    await expect(stack.declare(settings("2"), reader()).up({ killAt: "app" })).rejects.toThrow("killed");
    expect(rolling(await stack.converge())).toEqual([]);
    expect(await space.revision()).toBe(2);
  });
});

describe("a restart that fails", () => {
  // The stand-in for a kubelet knows nothing of config, so the restart itself is what counts as broken.
  const rules = [{ match: { kind: "Deployment" }, failedWhen: "has(spec.template.metadata.annotations)" }];
  const layouts = {
    "one resource": (stack, config) => stack.declare(config, reader()),
    "a later resource": (stack, config) => apart(stack, "workload first", config, reader()),
  };

  test.each(Object.keys(layouts))("goes back with the config of %s, and nothing stays due", async (layout) => {
    const { space, stack } = await deployed([], { ...ON, rules, wait: true, onFailure: "rollback" });
    await layouts[layout](stack, settings("1")).up();
    await expect(layouts[layout](stack, settings("2")).up()).rejects.toThrow(/back.*Deployment .*web/s);
    expect((await space.get(settings(""))).data.PORT).toBe("1");
    expect((await space.template()).metadata.annotations).toBeUndefined();
    expect(rolling(await layouts[layout](stack, settings("1")).converge())).toEqual([]);
  });

  test.each(Object.keys(layouts))(
    "for the config of %s fails the next up too, with no second restart",
    async (layout) => {
      const { space, stack } = await deployed([], { ...ON, rules, wait: true });
      await layouts[layout](stack, settings("1")).up();
      await expect(layouts[layout](stack, settings("2")).up()).rejects.toThrow(/web: failed/);
      await expect(stack.up()).rejects.toThrow(/web: failed/);
      expect(await writes(space)).toBe(2);
    },
  );
});

test("an approved plan covers the restart, and one that lacks it stops the up before the config is written", async () => {
  const { space, stack } = await deployed([settings("1"), reader()], ON);
  const approve = async () => {
    const [, project, name] = stack.name.split("/");
    delete process.env.KUBESTEADY_APPROVED_PLAN;
    const plan = report(await stack.preview(), { project, stack: name });
    process.env.KUBESTEADY_APPROVED_PLAN = `${folderWith({ plan })}/plan`;
  };
  await approve();
  await expect(stack.declare(settings("2"), reader()).up()).rejects.toThrow(
    /web would roll \(PORT in ConfigMap settings\)/,
  );
  expect((await space.get(settings(""))).data.PORT).toBe("1");
  await approve();
  expect(rolling(await stack.up())).toEqual(["web"]);
});

test("explain says that putting an edited value back rolls pods", async () => {
  const { space, stack } = await deployed([settings("1"), reader()], ON);
  await space.patch({ data: { PORT: "9" } }, "kubectl-edit", settings(""));
  expect((await explained(stack, "configmap/settings", { key: "PORT" })).values).toMatchObject([
    { up: "revert", rollout: true },
  ]);
});

test("the documented role is enough, and a preview of an unchanged stack makes no request for it", async () => {
  const { space, stack } = await deployed([], { wait: true });
  const role = load(snippets("docs/rbac.md", "yaml")[0]);
  await space.create({ ...role, metadata: { name: space.name } });
  Object.assign(stack.config, ON, { kubeconfig: await space.account(space.name) });
  await stack.declare(settings("1"), reader()).up();
  expect(await stack.declare(settings("2"), reader()).converge()).toMatchObject([
    { rollout: false },
    { rollout: true },
  ]);
  expect(stack.said.filter((line) => line.includes("warning"))).toEqual([]);

  const proxy = await proxied();
  stack.config.kubeconfig = proxy.kubeconfig;
  const requests = async (restartOnConfigChange) => {
    Object.assign(stack.config, { restartOnConfigChange, wait: false });
    await stack.up();
    const before = proxy.requests.length;
    await stack.preview();
    return proxy.requests.length - before;
  };
  expect(await requests(true)).toBe(await requests(false));
});
