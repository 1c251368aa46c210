import { envOf, secret, service, web } from "../../support/manifests";
import { APP, deployed, paths, RESTARTED_AT } from "../../support/stack";

describe("removal", () => {
  test("a key dropped from stringData is gone", async () => {
    const { space, stack } = await deployed([secret("s", { a: "first", b: "second" })]);
    expect(await stack.declare(secret("s", { a: "first" })).converge()).toMatchObject([
      { changes: [{ path: "data.b", before: "[secret]" }] },
    ]);
    expect(Object.keys((await space.get(secret("s", {}))).data)).toEqual(["a"]);
  });

  test("dropped replicas stay, through later changes too", async () => {
    const { space, stack } = await deployed([web({ replicas: 4 })]);
    expect(await stack.declare(web()).converge()).toEqual([]);
    await stack.declare(web({ image: "nginx:2" })).converge();
    await stack.declare(web({ image: "nginx:3" })).converge();
    await stack.expectEmpty();
    expect((await space.get()).spec.replicas).toBe(4);
  });

  test.each([
    ["Deployment", { strategy: { type: "Recreate" } }],
    ["StatefulSet", { updateStrategy: { type: "OnDelete" } }],
  ])("a %s changes its strategy in place, and back", async (kind, spec) => {
    const { space, stack } = await deployed([web({ kind })]);
    const before = await space.get(web({ kind }));
    expect(await stack.declare(web({ kind, spec })).converge()).toMatchObject([{ action: "update", rollout: false }]);
    const [key] = Object.keys(spec);
    expect((await space.get(web({ kind }))).spec[key]).toEqual(spec[key]);
    await stack.declare(web({ kind })).converge();
    expect((await space.get(web({ kind }))).spec[key]).toEqual(before.spec[key]);
  });

  test("valueFrom replaces a hand-edited value, and a hand-made valueFrom gives way to the declared value", async () => {
    const { space, stack } = await deployed([web({ env: envOf("A=1") })]);
    const valueFrom = { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } };
    await space.editContainer({ env: [{ name: "A", value: null, valueFrom }] });
    await stack.converge();
    expect((await space.container()).env).toEqual(envOf("A=1"));
    await space.kubectl("set env deployment/web A=hand");
    expect(await stack.declare(web({ env: [{ name: "A", valueFrom }] })).converge()).toMatchObject([
      { action: "update" },
    ]);
    expect((await space.container()).env).toEqual([{ name: "A", valueFrom }]);
  });

  const rich = web({
    env: envOf("A=1", "B=2"),
    annotations: { old: "1" },
    container: {
      livenessProbe: { httpGet: { port: 80 } },
      ports: [{ containerPort: 80 }],
      imagePullPolicy: "Always",
      args: ["a"],
    },
    pod: {
      serviceAccountName: "special",
      nodeSelector: { a: "1", b: "2" },
      tolerations: [{ operator: "Exists" }],
      volumes: [{ name: "v", configMap: { name: "c" } }],
    },
  });
  const lean = web({
    env: envOf("A=1"),
    pod: { nodeSelector: { a: "1" }, volumes: [{ name: "v", secret: { secretName: "s" } }] },
  });

  test.each([
    ["kubectl", (space) => space.kubectl("apply -f -", rich)],
    ["Helm", (space) => space.create(rich, "helm")],
    ["Terraform", (space) => space.create(rich, "HashiCorp")],
    ["pulumi-kubernetes", (space) => space.apply(rich, "pulumi-kubernetes-1a2b3c4d")],
  ])("adopting from %s rolls nothing, and dropped fields go", async (_tool, deploy) => {
    const { space, stack } = await deployed([], { adopt: true });
    await deploy(space);
    const { spec } = await space.stamp({ [RESTARTED_AT]: "now" }, "kubectl-rollout");
    expect(await stack.declare(rich).converge()).toMatchObject([{ action: "adopt", rollout: false, changes: [] }]);
    await stack.expectEmpty();
    expect(await space.template()).toEqual(spec.template);
    await stack.declare(lean).converge();
    await stack.expectEmpty();
    const fresh = await space.create({ ...lean, metadata: { name: "fresh" } });
    expect((await space.template()).spec).toEqual(fresh.spec.template.spec);
    expect((await space.template()).metadata.annotations).toEqual({ [RESTARTED_AT]: "now" });
  });

  test("dropped fields go, with what the server derived from them, after hand edits too", async () => {
    const { space, stack } = await deployed([
      rich,
      service({ type: "NodePort", sessionAffinity: "ClientIP", externalTrafficPolicy: "Local" }),
    ]);
    await space.editContainer({ env: envOf("B=hand"), livenessProbe: { timeoutSeconds: 9 } });
    await stack.declare(lean, service()).converge();
    expect((await space.template()).spec).toEqual(
      (await space.create({ ...lean, metadata: { name: "fresh" } })).spec.template.spec,
    );
    const withoutAddress = ({ spec: { clusterIP, clusterIPs, ...rest } }) => rest;
    expect(withoutAddress(await space.get(service()))).toEqual(
      withoutAddress(await space.create(service({}, "fresh"))),
    );
  });

  test("the plan says so when the server keeps a dropped value", async () => {
    const { stack } = await deployed([service({ clusterIP: "10.96.0.77" })]);
    expect(await stack.declare(service()).converge()).toMatchObject([
      { action: "none", notes: [expect.stringContaining("spec.clusterIP is no longer declared")] },
    ]);
    await stack.expectEmpty();
  });

  test("adoption shows real differences, and reports what the old tool set beyond the program", async () => {
    const { space, stack } = await deployed([], { adopt: true });
    await space.create(web({ env: envOf("OLD=1") }), "helm");
    expect(await stack.declare(web({ image: "nginx:2" })).converge()).toMatchObject([
      {
        action: "adopt",
        rollout: true,
        changes: [{ path: `${APP}.image` }],
        kept: [{ path: `${APP}.env[name=OLD]`, manager: "helm" }],
      },
    ]);
  });

  test("an insertion is one change, and a change of order is shown and lands", async () => {
    const { space, stack } = await deployed([web({ env: envOf("A=1", "C=3") })]);
    expect(paths((await stack.declare(web({ env: envOf("A=1", "B=2", "C=3") })).converge())[0].changes)).toEqual([
      `${APP}.env[name=B]`,
    ]);
    expect(await stack.declare(web({ env: envOf("C=3", "A=1", "B=2") })).converge()).toMatchObject([
      { rollout: true, changes: [{ path: `${APP}.env`, reorder: true, after: ["name=C", "name=A", "name=B"] }] },
    ]);
    await space.patch([
      { op: "move", from: "/spec/template/spec/containers/0/env/0", path: "/spec/template/spec/containers/0/env/2" },
    ]);
    expect(await stack.converge()).toMatchObject([{ changes: [{ reorder: true, cause: "drift" }] }]);
    expect((await space.container()).env).toEqual(envOf("C=3", "A=1", "B=2"));
  });

  test("a list that is one field is put back whole", async () => {
    const role = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: { name: "r" },
      rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }],
    };
    const { space, stack } = await deployed([role]);
    for (const path of ["/rules/-", "/rules/0/resourceNames"]) {
      await space.patch(
        [
          {
            op: "add",
            path,
            value: path.endsWith("-") ? { apiGroups: [""], resources: ["secrets"], verbs: ["*"] } : ["x"],
          },
        ],
        "kubectl-edit",
        role,
      );
      expect(await stack.converge()).toMatchObject([{ changes: [{ cause: "drift", manager: "kubectl-edit" }] }]);
      expect((await space.get(role)).rules).toEqual(role.rules);
    }
  });
});
