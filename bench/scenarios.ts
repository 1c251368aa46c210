// What is measured, and against which target.
import type { Project } from "../sandbox/project";
import type { Bench } from "./bench";
import { kubectlProject, PROGRAMS, pulumiProject, tofuProject } from "./contenders";
import { measure } from "./measure";
import type { Command } from "./measure";
import { makeObjects } from "./objects";

const preview = (project: Project, ...args: string[]): Command => ({ project, line: ["pulumi", "preview", ...args] });
const unchanged = (project: Project) => preview(project, "--expect-no-changes");
const up = (project: Project): Command => ({ project, line: ["pulumi", "up", "--yes"] });

export const SCENARIOS: Record<string, (bench: Bench) => Promise<void>> = {
  async unchanged(bench) {
    const { project } = await bench.deployed(PROGRAMS.set, 1000);
    const nothing = await bench.deployed(PROGRAMS.nothingSet, 1000);
    const tofu = await tofuProject(bench.sandbox, 1000, await bench.namespace());
    await measure({ project: tofu, line: ["tofu", "apply", "-auto-approve"] }, bench.links.loopback);
    const kubectl = kubectlProject(bench.sandbox, makeObjects(1000, await bench.namespace()));
    await kubectl.run("kubectl", "apply", "--server-side", "--filename=all.json");

    await bench.time(
      "Preview 1,000, do-nothing provider",
      "loopback",
      "quick",
      () => unchanged(nothing.project),
      false,
    );
    for (const link of ["loopback", "40 ms"] as const) {
      const far = link === "40 ms";
      const ours = await bench.time("Preview 1,000, kubesteady", link, "quick", () => unchanged(project));
      const plan = await bench.time(
        "Preview 1,000, OpenTofu",
        link,
        "slow",
        () => ({ project: tofu, line: ["tofu", "plan"] }),
        !far,
      );
      const diff = await bench.time(
        "Preview 1,000, kubectl diff",
        link,
        "slow",
        () => ({ project: kubectl, line: ["kubectl", "diff", "--server-side", "--filename=all.json"] }),
        !far,
      );
      if (far)
        bench.target(
          "Preview 1,000, 40 ms: fastest peer's time over ours",
          Math.min(plan.seconds, diff.seconds) / ours.seconds,
          "at least",
          4,
        );
      if (far) bench.target("Preview 1,000: API requests", ours.requests!, "at most", 40);
      else
        bench.target(
          "Preview 1,000, loopback: our time over kubectl diff's",
          ours.seconds / diff.seconds,
          "at most",
          1,
        );
    }
    bench.target("Up 1,000 unchanged: writes", (await bench.requests(up(project))).writes, "at most", 0);
  },

  async changed(bench) {
    const { project, namespace } = await bench.deployed(PROGRAMS.set, 1000);
    const before = await bench.time("Preview 1,000, none changed", "40 ms", "quick", () => unchanged(project), false);
    project.write({ "objects.json": JSON.stringify(makeObjects(1000, namespace, 5)) });
    for (let index = 0; index < 5; index++)
      await project.run(
        "kubectl",
        "patch",
        `configmap/app-${index}`,
        `--namespace=${namespace}`,
        '--patch={"data":{"key":"edited"}}',
      );
    const after = await bench.time("Preview 1,000, 5 changed and 5 drifted", "40 ms", "quick", () => preview(project));
    bench.target("Preview, 10 of 1,000 changed: time over unchanged", after.seconds / before.seconds, "at most", 1.2);
  },

  async first(bench) {
    const ours = await bench.time("First up 1,000, kubesteady", "40 ms", "slow", async () =>
      up(await pulumiProject(bench.sandbox, PROGRAMS.set, makeObjects(1000, await bench.namespace()))),
    );
    const tofu = await bench.time(
      "First up 1,000, OpenTofu",
      "40 ms",
      "slow",
      async () => ({
        project: await tofuProject(bench.sandbox, 1000, await bench.namespace()),
        line: ["tofu", "apply", "-auto-approve"],
      }),
      false,
    );
    bench.target("First up 1,000, 40 ms: OpenTofu's time over ours", tofu.seconds / ours.seconds, "at least", 2);
  },

  async separate(bench) {
    const [ours, nothing] = [
      await bench.deployed(PROGRAMS.separate, 200),
      await bench.deployed(PROGRAMS.nothingSeparate, 200),
    ];
    const floor = await bench.time(
      "Preview 200 resources, do-nothing provider",
      "40 ms",
      "quick",
      () => unchanged(nothing.project),
      false,
    );
    const time = await bench.time("Preview 200 KubeObjects", "40 ms", "quick", () => unchanged(ours.project));
    bench.target("200 KubeObjects: time over the do-nothing provider's", time.seconds / floor.seconds, "at most", 1.5);
  },

  async large(bench) {
    const [small, large] = [await bench.deployed(PROGRAMS.set, 1000), await bench.deployed(PROGRAMS.set, 10000)];
    const base = await bench.time(
      "Preview 1,000, beside the 10,000",
      "40 ms",
      "quick",
      () => unchanged(small.project),
      false,
    );
    const time = await bench.time("Preview 10,000", "40 ms", "quick", () => unchanged(large.project));
    bench.target("Preview 10,000: time over that of 1,000", time.seconds / base.seconds, "at most", 5);
    bench.target("Preview 10,000: peak MB of any process", time.megabytes, "at most", 1500);
  },

  async crowded(bench) {
    const namespace = await bench.namespace();
    const configMaps = (count: number, prefix: string) =>
      Array.from({ length: count }, (_, index) => ({
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: `${prefix}-${index}`, namespace },
        data: { key: "value" },
      }));
    const project = await pulumiProject(bench.sandbox, PROGRAMS.set, configMaps(10, "ours"));
    await project.up();
    const alone = await bench.time("Preview 10 ConfigMaps", "40 ms", "quick", () => unchanged(project), false);
    await Promise.all(configMaps(20000, "theirs").map((object) => bench.cluster.create(object, false)));
    const crowded = await bench.time("Preview 10 ConfigMaps among 20,000", "40 ms", "quick", () => unchanged(project));
    bench.target(
      "10 ConfigMaps among 20,000: time over that without them",
      crowded.seconds / alone.seconds,
      "at most",
      1.2,
    );
  },
};
