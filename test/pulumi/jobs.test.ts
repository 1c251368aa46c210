import { job } from "../support/manifests";
import { actions, js, newProject } from "../support/project";

test("--replace runs a finished Job again", async () => {
  const { space, project, program, plan } = await newProject();
  program(`new KubeObject("migrate", { manifest: ${js(job())} });`);
  await project.up();
  const first = await space.get(job());
  expect(actions(await plan("--replace=**::migrate"))).toEqual(["replace task"]);
  await project.up("--replace=**::migrate");
  const second = await space.get(job());
  expect(second.metadata.uid).not.toBe(first.metadata.uid);
  expect(second.status.succeeded).toBe(1);
});
