// What kubesteady is for, through the pulumi CLI, with the containers and their answers as the judges.
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../support/cluster";
import { QUIET } from "../support/containers";
import { configMap } from "../support/manifests";
import { answerOf, app, appService, containerIds, podsIn, underRequests } from "../support/node";
import { actions, js, newProject } from "../support/project";

test("a restart and a stamp that a rule covers leave the plan empty, and the next up keeps the containers", async () => {
  const { space, project, program, plan, pulumi } = await newProject({
    "kubesteady:ignoreAnnotations": ["^example\\.com/stamp$"],
    "kubesteady:undeclared": "remove",
    "kubesteady:stableFor": 0,
  });
  const declare = (options, ...others) =>
    program(
      `new Manifests("app", { objects: ${js([app({ replicas: 2, drains: 5, ...options }), appService(), ...others])} });`,
    );
  declare({});
  await project.up();
  const first = await containerIds(space);

  await space.kubectl("rollout restart deployment/web");
  await space.stamp({ "example.com/stamp": "1" });
  await space.kubectl("rollout status deployment/web");
  await eventually(async () => expect(await podsIn(space)).toHaveLength(2));
  const restarted = await containerIds(space);
  expect(new Set([...first, ...restarted]).size).toBe(4);

  const { answers, failed } = await underRequests(space, async () => {
    expect(await pulumi("preview", "--expect-no-changes")).toMatchObject({ code: 0 });

    // The Deployment itself is written, so its template has to go back with the stamps.
    const labelled = { metadata: { labels: { team: "shop" } } };
    declare(labelled, configMap("notes"));
    expect(await project.up()).toContain("no rollout");
    await sleep(QUIET);
    expect((await space.get()).metadata.labels.team).toBe("shop");
    expect(await containerIds(space)).toEqual(restarted);

    declare({ ...labelled, version: 2 }, configMap("notes"));
    expect(await project.up()).toContain("pods will roll");
    await eventually(async () => expect(await answerOf(space)).toBe("v2"));
  });
  expect([answers[0], failed]).toEqual(["v1", 0]);
  expect(new Set([...restarted, ...(await containerIds(space))]).size).toBe(4);
  expect((await space.template()).metadata.annotations).toMatchObject({ "example.com/stamp": "1" });
  expect(actions(await plan())).toEqual([]);
});
