import { READ_ONLY, unique } from "../../support/cluster";
import { claim, configMap, job, namespace, service, web, widgets } from "../../support/manifests";
import { deployed } from "../../support/stack";

describe("replacement", () => {
  const binding = (name) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "RoleBinding",
    metadata: { name: "b" },
    roleRef: { kind: "ClusterRole", name },
  });
  const selecting = (matchLabels) => {
    const manifest = web({ spec: { selector: { matchLabels } } });
    manifest.spec.template.metadata = { labels: { app: "web", tier: "front" } };
    return manifest;
  };

  test.each([
    ["a Job's image", job(), job({ image: "busybox:2" })],
    ["a selector", selecting({ app: "web" }), selecting({ tier: "front" })],
    ["a roleRef", binding("view"), binding("edit")],
    ["immutable data", { ...configMap("c"), immutable: true }, { ...configMap("c", { key: "2" }), immutable: true }],
    [
      "a StatefulSet's service",
      web({ kind: "StatefulSet", spec: { serviceName: "a" } }),
      web({ kind: "StatefulSet", spec: { serviceName: "b" } }),
    ],
    ["a headless Service", service({ clusterIP: "None" }), service()],
  ])("changing %s replaces the object", async (_what, before, after) => {
    const { space, stack } = await deployed([before], { wait: true });
    const { uid } = (await space.get(before)).metadata;
    const [plan] = await stack.declare(after).converge();
    expect(plan.action).toBe("replace");
    expect(plan.changes.length).toBeGreaterThan(0);
    const live = await space.get(after);
    expect(live).toMatchObject(JSON.parse(JSON.stringify(after)));
    expect(live.metadata.uid).not.toBe(uid);
  });

  test.each([
    ["alone", job({ spec: { backoffLimit: -1 } })],
    ["with an immutable change", job({ image: "busybox:2", spec: { backoffLimit: -1 } })],
  ])("an invalid manifest, %s, is refused and nothing is deleted", async (_how, invalid) => {
    const { space, stack } = await deployed([job(), configMap("other")]);
    const { uid } = (await space.get(job())).metadata;
    stack.declare(invalid);
    for (const command of [stack.preview, stack.up])
      await expect(command()).rejects.toThrow(
        new RegExp(`^Job ${space.name}/task: spec.backoffLimit: .* Fix the manifest`),
      );
    expect((await space.get(job())).metadata.uid).toBe(uid);
    expect(await space.get(configMap("other"))).toBeDefined();
  });

  test("what holds data is replaced or pruned only with allowDestroy, and destroyed without", async () => {
    const name = unique();
    const volume = {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name },
      spec: {
        storageClassName: name,
        accessModes: ["ReadWriteOnce"],
        capacity: { storage: "1Gi" },
        hostPath: { path: "/data" },
      },
    };
    const all = [claim(), volume, namespace(name), widgets(name).crd];
    const { space, stack } = await deployed(all, { wait: true });
    for (const dropped of all) {
      await expect(stack.declare(...all.filter((item) => item !== dropped)).preview()).rejects.toThrow(
        /would be deleted, and the data.*allowDestroy: true/,
      );
    }
    await expect(stack.declare(...all.slice(1)).up()).rejects.toThrow("allowDestroy");
    await expect(stack.declare(claim({ accessModes: ["ReadWriteMany"] }), ...all.slice(1)).up()).rejects.toThrow(
      "would be replaced",
    );
    stack.config.rules = [{ match: { kind: "PersistentVolumeClaim" }, allowDestroy: true }];
    expect(await stack.converge()).toMatchObject([{ action: "replace" }]);
    expect(await stack.declare(...all.slice(1)).converge()).toMatchObject([{ action: "delete" }]);
    await stack.destroy();
    for (const item of all) expect(await space.get(item)).toBeUndefined();
  });

  test("a protected or retained object is not replaced", async () => {
    const { stack } = await deployed([job()]);
    for (const option of [{ protect: true }, { rules: [{ retain: true }] }]) {
      stack.program.app = { objects: [job({ image: "busybox:2" })], ...option };
      await expect(stack.up()).rejects.toThrow(
        /would be replaced, and (its resource is protected|it is marked to be retained)/,
      );
    }
  });
});

describe("a preview with no dry run agrees with the up", () => {
  const pod = (...names) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "web" },
    spec: { containers: names.map((name) => ({ name, image: "nginx:1" })) },
  });
  const indexed = (completions) => job({ spec: { completionMode: "Indexed", suspend: true, completions } });
  const history = (revisionHistoryLimit) => web({ kind: "StatefulSet", spec: { revisionHistoryLimit } });

  test.each([
    ["a Pod's second container", pod("a"), pod("a", "b")],
    ["an indexed Job's completions", indexed(2), indexed(3)],
    ["a StatefulSet's revisionHistoryLimit, which older servers do not change in place", history(3), history(4)],
  ])("on %s", async (_change, before, after) => {
    const { space, stack } = await deployed([before], { wait: true });
    stack.declare(after).config.kubeconfig = await space.account(READ_ONLY);
    const [{ action, rollout, unverified }] = await stack.preview();
    expect(unverified).toBeDefined();
    delete stack.config.kubeconfig;
    expect(await stack.converge()).toMatchObject([{ action, rollout }]);
  });
});
