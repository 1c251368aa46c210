// The read-only questions, each against `kubesteady drift` on the same stack.
import type { Scenarios } from "../bench";
import { PROGRAMS } from "../contenders";
import type { Command } from "../measure";
import { makeRules } from "../objects";

export const INSPECTION: Scenarios = {
  async inspect(bench) {
    const { project } = await bench.deployed(PROGRAMS.set, 1000);
    await project.run("pulumi", "config", "set", "kubesteady:rules", JSON.stringify(makeRules(20)));
    const cli =
      (...args: string[]) =>
      (): Command => ({ project, line: ["kubesteady", ...args] });
    for (const args of [["explain", "deploy/app-0"], ["rules"], ["history"]]) {
      const { ratio } = await bench.compare(
        [`kubesteady ${args[0]}, 1,000 objects`, cli(...args)],
        [`kubesteady drift, 1,000 objects, beside ${args[0]}`, cli("drift")],
      );
      bench.target(`${args[0]}: time over that of drift`, ratio, "at most", 1.3);
    }
  },
};
