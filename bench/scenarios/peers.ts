// 1,000 small objects, beside the tools that a team might use instead.
import type { Scenarios } from "../bench";
import { kubectlProject, PROGRAMS, pulumiProject, tofuProject } from "../contenders";
import { measure, unchanged, up } from "../measure";
import { makeObjects } from "../objects";

export const PEERS: Scenarios = {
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
      if (far) bench.target("Preview 1,000: API requests", ours.requests ?? NaN, "at most", 40);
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
};
