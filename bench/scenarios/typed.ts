// One Pulumi resource for each object, as after a move from pulumi-kubernetes that changed only the import.
import type { KubeDocument } from "../../core/model";
import type { Project } from "../../sandbox/project";
import type { Bench, Scenarios } from "../bench";
import { hasPulumiKubernetes, PROGRAMS, pulumiProject } from "../contenders";
import { destroy, preview, unchanged, up } from "../measure";
import { makeConfigMaps, makeObjects } from "../objects";

/** Each first up needs a new stack, and each destroy a stack that is up. */
class Stacks {
  private readonly deployed: Project[] = [];

  constructor(
    private readonly bench: Bench,
    private readonly program: string,
    private readonly objectsIn: (namespace: string) => KubeDocument[],
  ) {}

  get last(): Project {
    const project = this.deployed.at(-1);
    if (!project) throw new Error("No stack is up.");
    return project;
  }

  firstUp = async () => {
    const objects = this.objectsIn(await this.bench.namespace());
    this.deployed.push(await pulumiProject(this.bench.sandbox, this.program, objects));
    return up(this.last);
  };

  destroy = () => {
    const project = this.last;
    this.deployed.pop();
    return destroy(project);
  };
}

/** As Pulumi saves it, with no indentation. */
const stateSize = async (project: Project) =>
  JSON.stringify(JSON.parse(await project.run("pulumi", "stack", "export"))).length;

export const TYPED: Scenarios = {
  async typed(bench) {
    const objectsIn = (namespace: string) => makeConfigMaps(500, namespace);
    const ours = new Stacks(bench, PROGRAMS.typed, objectsIn);
    const nothing = new Stacks(bench, PROGRAMS.nothingSeparate, objectsIn);
    const secret = new Stacks(bench, PROGRAMS.nothingSecret, objectsIn);
    // The baseline makes no request, so a round trip would count on one side only.
    const compare = async (work: string, step: "firstUp" | "destroy") => {
      const { ratio } = await bench.compare(
        [`${work} 500 typed ConfigMaps`, ours[step]],
        [`${work} 500 resources, do-nothing provider`, nothing[step]],
        "slow",
        "loopback",
      );
      bench.target(`${work} 500 typed ConfigMaps: time over the do-nothing provider's`, ratio, "at most", 1.3);
      const withSecrets = `${work} 500 resources with three secrets each, do-nothing provider`;
      await bench.time(withSecrets, "loopback", "slow", secret[step], false);
    };
    await compare("First up", "firstUp");
    const [ourSize, theirSize] = [await stateSize(ours.last), await stateSize(nothing.last)];
    const sizes = `${Math.round(ourSize / 500)} bytes over the do-nothing provider's ${Math.round(theirSize / 500)}`;
    bench.target(`State of a typed ConfigMap: ${sizes}`, ourSize / theirSize, "at most", 1.3);
    await compare("Destroy", "destroy");
  },

  async "pulumi-kubernetes"(bench) {
    if (!hasPulumiKubernetes) return console.error("pulumi-resource-kubernetes is not on PATH, so it is left out.");
    const stacksOf = (program: string) => new Stacks(bench, program, (namespace) => makeObjects(1000, namespace));
    const theirs = stacksOf(PROGRAMS.pulumiKubernetes);
    const routes = [
      { name: "one Manifests", stacks: stacksOf(PROGRAMS.set), aims: { up: 10, preview: 8 } },
      { name: "typed resources", stacks: stacksOf(PROGRAMS.typed), aims: { up: 2, preview: 2 } },
    ];
    const seconds = async (...[work, next]: Parameters<Bench["compare"]>[0]) =>
      (await bench.time(work, "40 ms", "slow", next, false)).seconds;

    const theirUp = await seconds("First up 1,000, pulumi-kubernetes", theirs.firstUp);
    // Without --refresh it compares the program with the state, and sees no drift.
    await seconds("Preview 1,000 without --refresh, pulumi-kubernetes", () => unchanged(theirs.last));
    const theirPreview = await seconds("Preview 1,000 with --refresh, pulumi-kubernetes", () =>
      preview(theirs.last, "--refresh"),
    );
    for (const { name, stacks, aims } of routes) {
      const ourUp = await seconds(`First up 1,000, ${name}`, stacks.firstUp);
      bench.target(
        `First up 1,000: pulumi-kubernetes' time over that of ${name}`,
        theirUp / ourUp,
        "at least",
        aims.up,
      );
      const ourPreview = await seconds(`Preview 1,000, ${name}`, () => unchanged(stacks.last));
      const title = `Preview 1,000 that sees drift: pulumi-kubernetes' time over that of ${name}`;
      bench.target(title, theirPreview / ourPreview, "at least", aims.preview);
    }
  },
};
