// The checkout's own commands. Each starts a sandbox of its own, which is too slow for `npm test`.
import { Project } from "../../dist/sandbox/project";
import { ROOT } from "../support/project";

const checkout = new Project(ROOT, { ...process.env });

test("the demo tells its whole story, on about one screen", async () => {
  const story = await checkout.run("node", "dist/sandbox/demo/story.js");
  expect(story).toMatch(/No changes[^]*Drift found[^]*Up restarts[^]*revision 5[^]*Rolled back[^]*the same pods/);
  expect(story.split("\n").length).toBeLessThan(55);
});

test("the trial takes a folder from up to destroy", async () => {
  const steps = await checkout.run("node", "dist/sandbox/trial.js", `${ROOT}/examples/hashed-config/k8s`);
  expect(steps.match(/(?<=^ok +)\w.*(?= \()/gm)).toEqual([
    "up",
    "empty preview of 2 objects",
    "clean drift report",
    "restart of 1 workload",
    "empty preview",
    "destroy",
  ]);
});
