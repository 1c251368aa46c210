// What a person sees who only ever types `pulumi`.
import { configMap, web } from "../support/manifests";
import { js, newProject } from "../support/project";

test("an up shows its plan once and single-spaced, and a refresh that expects no changes fails on drift", async () => {
  const { space, project, program, pulumi, plan } = await newProject({ "kubesteady:wait": false });
  await space.create(configMap("theirs"));
  const set = (tag, ...more) => `new Manifests("app", { objects: ${js([web({ image: `nginx:${tag}` }), ...more])} });`;
  const patch = `new (require("kubesteady/k8s").core.v1.ConfigMapPatch)("patch", ${js(configMap("theirs", { key: "ours" }))});`;
  program(set(1, configMap("pruned")) + patch);
  expect(await project.up()).toContain(`~ update ConfigMap ${space.name}/theirs`);

  program(set(2, configMap("added")) + patch);
  const { code, output } = await pulumi("up", "--yes");
  expect([code, output.match(/"nginx:1" -> "nginx:2"/g).length]).toEqual([0, 1]);
  expect(output).toMatch(/\(app\):\n +2 objects, 1 rollout\n +\S.*\n +\S/);
  expect(output).not.toContain("__");

  const detect = () => pulumi("refresh", "--preview-only", "--expect-no-changes");
  expect((await detect()).code).toBe(0);
  await space.editContainer({ image: "nginx:3" });
  const drifted = await detect();
  expect(drifted.code).not.toBe(0);
  expect(drifted.output).toContain("1 drifted");

  program(set(3, configMap("added")));
  expect((await plan()).objects).toContainEqual(
    expect.objectContaining({ patch: true, changes: [expect.objectContaining({ before: "ours", after: "value" })] }),
  );
});
