import { explanationLines, renderLines } from "../../../core/report";
import { READ_ONLY, unique } from "../../support/cluster";
import { explained } from "../../support/inspect";
import { configMap, envOf, secret, web, widgets } from "../../support/manifests";
import { APP, deployed, RESTARTED_AT } from "../../support/stack";

const byPath = ({ values }) => Object.fromEntries(values.map((value) => [value.path, value]));
const TEMPLATE = "spec.template.metadata";

test("each key and difference has its status, its rule, its author and what up does, under read-only credentials", async () => {
  const { space, stack } = await deployed([web({ annotations: { "mesh.io/mode": "a" } })], {
    ignoreAnnotations: ["^other$", "^mesh"],
    rules: [{ fields: ["spec.replicas"] }],
  });
  stack.program.app.rules = [{ labels: ["^cost$"] }];
  await stack.up();
  await space.stamp({ [RESTARTED_AT]: "now" }, "kubectl-rollout");
  await space.stamp({ "mesh.io/id": "7", "mesh.io/mode": "b" }, "mesh");
  await space.patch({ metadata: { labels: { team: "a", cost: "b" } } }, "kubectl-label");
  await space.editContainer({ image: "nginx:hand" }, "kubectl-set");
  await space.revision();
  stack.config.kubeconfig = await space.account(READ_ONLY);

  const object = await explained(stack, "deploy/web");
  expect(object).toMatchObject({ resource: "app", action: "update", rollout: true });
  const kept = { up: "keep", rollout: false };
  expect(byPath(object)).toMatchObject({
    [`${APP}.image`]: {
      status: "drifted",
      value: "nginx:hand",
      deployed: "nginx:1",
      manager: "kubectl-set",
      time: expect.any(String),
      up: "revert",
      rollout: true,
    },
    [`${TEMPLATE}.annotations["mesh.io/mode"]`]: { status: "drifted", notIgnoredBy: { index: 1, written: "^mesh" } },
    [`${TEMPLATE}.annotations["mesh.io/id"]`]: {
      status: "ignored",
      rule: { setting: "ignoreAnnotations", index: 1 },
      ...kept,
    },
    [`${TEMPLATE}.annotations["${RESTARTED_AT}"]`]: { status: "ignored", rule: { builtin: "restart stamps" } },
    [`${TEMPLATE}.labels.app`]: { status: "declared", manager: "kubesteady", ...kept },
    "metadata.labels.team": { status: "undeclared", reported: true, manager: "kubectl-label", ...kept },
    "metadata.labels.cost": { status: "ignored", rule: { setting: "rules", index: 0, resources: ["app"] } },
    'metadata.annotations["deployment.kubernetes.io/revision"]': { status: "ignored" },
  });
  const written = object.values.filter(({ up }) => up !== "keep").map(({ path }) => path);
  expect(written).toEqual((await stack.preview())[0].changes.map(({ path }) => path));
  const text = renderLines(explanationLines(object));
  expect(text).toMatch(/drifted, written by kubectl-set at \S+; up puts back "nginx:1", which rolls pods/);
  expect(text).toContain("by rules[0] of the resource app: {labels: [^cost$]}");

  const one = async (key) => (await explained(stack, "deployments.v1.apps/web", { key })).values;
  expect(await one("team")).toMatchObject([{ path: "metadata.labels.team" }]);
  expect(await one("spec.template.spec.containers[*].image")).toMatchObject([{ status: "drifted" }]);
  expect(await one("spec.replicas")).toMatchObject([{ status: "ignored", rule: { file: "Pulumi.dev.yaml" } }]);

  stack.config.onDrift = "fail";
  expect(await one(`${APP}.image`)).toMatchObject([{ up: "stop", rollout: false }]);
  await space.patch({ metadata: { annotations: { "kubesteady/hold": "INC-1" } } });
  expect(await one(`${APP}.image`)).toMatchObject([{ status: "drifted", ...kept }]);
});

test("what it says of a key that is not there is what happens once the key is", async () => {
  const { space, stack } = await deployed([web({ env: envOf("A=1") })], {
    undeclared: "remove",
    rules: [{ in: "object", annotations: ["^a\\.io/"] }, { managers: ["otel"] }],
  });
  const verdicts = async (key, manager) =>
    (await explained(stack, "Deployment/web", { key, manager })).values.map(
      ({ path, status, up, rollout, hypothetical }) => ({ path, status, up, rollout, hypothetical }),
    );
  const variable = `${APP}.env[name=OTEL]`;
  const predicted = [...(await verdicts("a.io/x")), ...(await verdicts(variable, "otel"))];
  expect(predicted).toMatchObject([
    { path: 'metadata.labels["a.io/x"]', status: "undeclared", up: "remove", rollout: false },
    { path: `${TEMPLATE}.labels["a.io/x"]`, status: "undeclared", up: "remove", rollout: true },
    { path: `${TEMPLATE}.annotations["a.io/x"]`, status: "undeclared", up: "remove", rollout: true },
    { path: 'metadata.annotations["a.io/x"]', status: "ignored", up: "keep" },
    { path: variable, status: "ignored", up: "keep", hypothetical: true },
  ]);
  expect(await verdicts(variable)).toMatchObject([{ status: "undeclared", up: "keep" }]);
  expect((await explained(stack, "deploy/web", { key: "apps" })).similarKey).toBe("app");

  const metadata = { annotations: { "a.io/x": "1" }, labels: { "a.io/x": "1" } };
  await space.patch({ metadata, spec: { template: { metadata } } });
  await space.editContainer({ env: envOf("OTEL=1") }, "otel");
  const actual = [...(await verdicts("a.io/x")), ...(await verdicts(variable))];
  expect(byPath({ values: actual })).toEqual(byPath({ values: predicted.map(({ hypothetical, ...rest }) => rest) }));
  await expect(verdicts("spec.volumes[*].x")).rejects.toThrow("give its whole path, with no wildcard");
  await expect(verdicts("spec.template[")).rejects.toThrow("spec.template[ is not a field path");
});

test("it takes a custom kind's short name, and offers the nearest name for a wrong one", async () => {
  const { crd, widget } = widgets(unique());
  crd.spec.names.shortNames = ["wg"];
  const { space, stack } = await deployed([crd, widget({ size: 1 }), web(), configMap("settings")]);
  for (const name of ["wg/web", "widgets/web", `widget.${crd.spec.group}/web`]) {
    expect((await explained(stack, name, { namespace: space.name })).kind).toBe("Widget");
  }
  const offer = `Did you mean Deployment/web -n ${space.name}?`;
  await expect(explained(stack, "deploy/wbe")).rejects.toThrow(offer);
  await expect(explained(stack, "Deploymnet/web")).rejects.toThrow(offer);
  await expect(explained(stack, "deploy/web", { namespace: "other" })).rejects.toThrow(offer);
  await expect(explained(stack, "cm/nothing-like-it")).rejects.toThrow("Check the name, and the stack.");
  await space.delete(configMap("settings"));
  expect(renderLines(explanationLines(await explained(stack, "cm/settings")))).toContain("creates it again");
});

test("no secret is shown, a revert that Reloader acts on rolls pods, and a missing permission is named", async () => {
  const watcher = web({ metadata: { annotations: { "secret.reloader.stakater.com/reload": "db" } } });
  const { space, stack } = await deployed([secret("db", { password: "first-password" }), watcher]);
  await space.patch(
    { stringData: { password: "second-password", extra: "third-password" } },
    "kubectl-edit",
    secret("db"),
  );
  await space.stamp({ copy: "uses first-password" });
  const objects = [await explained(stack, "secret/db"), await explained(stack, "deploy/web")];
  expect(byPath(objects[0])["data.password"]).toMatchObject({ value: "[secret]", up: "revert", rollout: true });
  const spellings = ["first", "second", "third"].flatMap((word) => [`${word}-password`, btoa(`${word}-password`)]);
  expect(spellings.filter((text) => JSON.stringify(objects).includes(text))).toEqual([]);

  stack.config.kubeconfig = await space.account([{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }]);
  await expect(explained(stack, "secret/db")).rejects.toThrow("Grant get on Secret objects");
});

test("a patched object is explained by its Patch", async () => {
  const { space, stack } = await deployed([]);
  await space.create(configMap("theirs", { a: "1" }, { labels: { team: "x" } }));
  stack.program = { fix: { patch: configMap("theirs", { a: "2" }) } };
  await stack.up();
  await space.patch({ data: { a: "3" } }, "kubectl-edit", configMap("theirs"));
  expect(await explained(stack, "cm/theirs")).toMatchObject({
    patch: true,
    values: [
      { path: "data.a", status: "drifted", deployed: "2" },
      { path: "metadata.labels.team", status: "undeclared", up: "keep" },
    ],
  });
});

test("a key may be a variable's name or kubectl's JSONPath, and a misspelt path is corrected", async () => {
  const { stack } = await deployed([web({ replicas: 2, env: envOf("LOG=info") })]);
  const ask = (key) => explained(stack, "deploy/web", { key });
  expect((await ask("LOG")).values).toMatchObject([{ path: `${APP}.env[name=LOG].value`, status: "declared" }]);
  expect((await ask(".spec.replicas")).values).toMatchObject([{ path: "spec.replicas", value: 2 }]);
  expect((await ask("spec.replcas")).similarKey).toBe("spec.replicas");
});
