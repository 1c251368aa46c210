// More changes, resources, objects, rules and neighbours, each against the same work without them.
import * as fs from "node:fs";
import * as path from "node:path";
import { dump } from "js-yaml";
import type { Rule } from "../../core/model";
import type { Scenarios } from "../bench";
import { PROGRAMS, pulumiProject } from "../contenders";
import { preview, unchanged } from "../measure";
import { makeConfigMaps, makeObjects, makeRules } from "../objects";

export const GROWTH: Scenarios = {
  async changed(bench) {
    const { project, namespace } = await bench.deployed(PROGRAMS.set, 1000);
    const same = await bench.deployed(PROGRAMS.set, 1000);
    project.write({ "objects.json": JSON.stringify(makeObjects(1000, namespace, 5)) });
    for (let index = 0; index < 5; index++)
      await project.run(
        "kubectl",
        "patch",
        `configmap/app-${index}`,
        `--namespace=${namespace}`,
        '--patch={"data":{"key":"edited"}}',
      );
    const { ratio } = await bench.compare(
      ["Preview 1,000, 5 changed and 5 drifted", () => preview(project)],
      ["Preview 1,000, none changed", () => unchanged(same.project)],
    );
    bench.target("Preview, 10 of 1,000 changed: time over unchanged", ratio, "at most", 1.2);
  },

  async separate(bench) {
    const [ours, nothing] = [
      await bench.deployed(PROGRAMS.separate, 200),
      await bench.deployed(PROGRAMS.nothingSeparate, 200),
    ];
    const { ratio } = await bench.compare(
      ["Preview 200 KubeObjects", () => unchanged(ours.project)],
      ["Preview 200 resources, do-nothing provider", () => unchanged(nothing.project)],
    );
    bench.target("200 KubeObjects: time over the do-nothing provider's", ratio, "at most", 1.5);
  },

  async large(bench) {
    const [small, large] = [await bench.deployed(PROGRAMS.set, 1000), await bench.deployed(PROGRAMS.set, 10000)];
    const time = await bench.compare(
      ["Preview 10,000", () => unchanged(large.project)],
      ["Preview 1,000, beside the 10,000", () => unchanged(small.project)],
    );
    bench.target("Preview 10,000: time over that of 1,000", time.ratio, "at most", 5);
    bench.target("Preview 10,000: peak MB of any process", time.megabytes, "at most", 1500);

    const withRules = (rules: Rule[]) => () => {
      const file = path.join(large.project.folder, "Pulumi.bench.yaml");
      const salt = /^encryptionsalt: .*/m.exec(fs.readFileSync(file, "utf8"))?.[0] ?? "";
      fs.writeFileSync(file, `${salt}\nconfig:\n${dump({ "kubesteady:rules": rules }).replace(/^/gm, "  ")}`);
      return unchanged(large.project);
    };
    const { ratio } = await bench.compare(
      ["Preview 10,000, 1,000 rules", withRules(makeRules(1000))],
      ["Preview 10,000, no rules", withRules([])],
    );
    bench.target("Preview 10,000 with 1,000 rules: time over that with none", ratio, "at most", 1.3);

    const idleRules = Array.from({ length: 1000 }, (_, index) => ({
      match: { kind: "ConfigMap", name: `team${index}-*` },
      annotations: [`^t${index}/`],
    }));
    const idle = await bench.compare(
      ["Preview 10,000, 1,000 rules that match nothing", withRules(idleRules)],
      ["Preview 10,000, no rules, beside the idle ones", withRules([])],
    );
    bench.target("Preview 10,000 with 1,000 idle rules: time over that with none", idle.ratio, "at most", 1.2);
  },

  async crowded(bench) {
    const namespace = await bench.namespace();
    const project = await pulumiProject(bench.sandbox, PROGRAMS.set, makeConfigMaps(10, namespace, "ours"));
    await project.up();
    const alone = await bench.time("Preview 10 ConfigMaps", "40 ms", "quick", () => unchanged(project), false);
    await Promise.all(makeConfigMaps(20000, namespace, "theirs").map((object) => bench.cluster.create(object, false)));
    const crowded = await bench.time("Preview 10 ConfigMaps among 20,000", "40 ms", "quick", () => unchanged(project));
    bench.target(
      "10 ConfigMaps among 20,000: time over that without them",
      crowded.seconds / alone.seconds,
      "at most",
      1.2,
    );
  },
};
