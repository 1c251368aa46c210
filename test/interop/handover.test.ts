import { cluster } from "../support/cluster";
import { settledPods } from "../support/pods";
import { describeWith } from "../support/programs";
import { actions, newProject } from "../support/project";

/** Every name is generated, and the pod template refers to two of them. */
const programWith = (library) => `
const k8s = require("${library}");
const labels = { app: "web" };
const settings = new k8s.core.v1.ConfigMap("settings", { data: { greeting: "hello" } });
const password = new k8s.core.v1.Secret("password", { stringData: { password: "hunter2" } });
const envFrom = [{ configMapRef: { name: settings.metadata.name } }, { secretRef: { name: password.metadata.name } }];
const container = { name: "app", image: "nginx:1", envFrom, ports: [{ containerPort: 80 }], resources: { requests: { cpu: "0.5" } } };
const web = new k8s.apps.v1.Deployment("web", {
  spec: { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [container] } } },
});
const service = new k8s.core.v1.Service("web", { spec: { selector: web.spec.template.metadata.labels, ports: [{ port: 80 }] } });
exports.name = web.metadata.name;
exports.address = service.spec.clusterIP;`;

async function uidsIn({ name: namespace }) {
  const types = [
    ["v1", "ConfigMap"],
    ["v1", "Secret"],
    ["v1", "Service"],
    ["apps/v1", "Deployment"],
  ];
  const lists = await Promise.all(types.map(([apiVersion, kind]) => cluster.list({ apiVersion, kind }, { namespace })));
  return lists.flat().map(({ metadata }) => metadata.uid);
}

describeWith(["pulumi-resource-kubernetes"], "the real pulumi-kubernetes plugin", () => {
  test.each([
    ["server-side", true],
    ["client-side", false],
  ])("after a handover from %s apply and a changed import, the same pods run", async (_mode, serverSide) => {
    const { space, project, program, plan, cli, outputs } = await newProject({
      "kubernetes:enableServerSideApply": serverSide,
    });
    await project.run("pulumi", "config", "rm", "kubesteady:namespace");
    await project.run("pulumi", "config", "set", "kubernetes:namespace", space.name);
    program(programWith("@pulumi/kubernetes"));
    await project.up();
    const exported = await outputs();
    await space.kubectl(`rollout restart deployment/${exported.name}`);
    const running = async () => ({ pods: await settledPods(space, exported.name), objects: await uidsIn(space) });
    const before = await running();

    await project.run("kubesteady", "handover", "--yes");
    program(programWith("kubesteady/k8s"));
    const takeover = await plan("--fail-on=rollout,replace,delete");
    expect(takeover.objects.map(({ action }) => action)).toEqual(Array(4).fill("adopt"));
    await project.up();
    expect([await running(), await outputs()]).toEqual([before, exported]);

    await project.run("pulumi", "config", "rm", "kubesteady:handedOver");
    expect(actions(await plan())).toEqual([]);
    if (!serverSide) {
      // In this mode the plugin adds a label that no program declares. One up that reverts its manager removes it.
      expect(await cli("drift")).toMatchObject({
        code: 2,
        stdout: expect.stringContaining("app.kubernetes.io/managed-by"),
      });
      await project.run("pulumi", "config", "set", "kubesteady:revertManagers", "pulumi-kubernetes");
    }
    await project.up();
    expect(await cli("drift")).toMatchObject({ code: 0 });
    expect(await running()).toEqual(before);
  });
});
