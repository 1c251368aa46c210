// What each tool, with its default settings, does about a Deployment that someone else has changed. Nothing is timed.
import { dig, equal } from "../../core/model";
import type { Project } from "../../sandbox/project";
import type { Bench, Scenarios } from "../bench";
import { makeChart, NAMESPACE } from "../chart";
import { hasPulumiKubernetes, PROGRAMS, pulumiProject, tofuProject } from "../contenders";
import { measure } from "../measure";
import type { Command } from "../measure";
import { makeObjects } from "../objects";

interface Tool {
  readonly name: string;
  readonly project: Project;
  readonly plan: Command["line"];
  readonly deploy: Command["line"];
}

const inTemplate = (template: object) => JSON.stringify({ spec: { template } });

/** `word` is in any plan that shows the change. */
const CHANGES = [
  { title: "kubectl rollout restart", word: "restartedAt", kubectl: ["rollout", "restart"] },
  {
    title: "A controller annotates the pod template",
    word: "example.com/stamp",
    kubectl: ["patch", `--patch=${inTemplate({ metadata: { annotations: { "example.com/stamp": "1" } } })}`],
  },
  {
    title: "Someone edits the image",
    word: "nginx:hotfix",
    kubectl: ["patch", `--patch=${inTemplate({ spec: { containers: [{ name: "app", image: "nginx:hotfix" }] } })}`],
  },
];
const MANAGER = "someone-else";

function toolsFor({ sandbox }: Bench): ((namespace: string) => Promise<Tool>)[] {
  const pulumi =
    (name: string, program: string, ...flags: string[]) =>
    async (namespace: string): Promise<Tool> => ({
      name,
      project: await pulumiProject(sandbox, program, makeObjects(4, namespace)),
      plan: ["pulumi", "preview", "--diff", ...flags],
      deploy: ["pulumi", "up", "--yes", "--skip-preview", ...flags],
    });
  const tofu = async (namespace: string): Promise<Tool> => ({
    name: "OpenTofu",
    project: await tofuProject(sandbox, 4, namespace),
    plan: ["tofu", "plan"],
    deploy: ["tofu", "apply", "-auto-approve"],
  });
  const helm = async (namespace: string): Promise<Tool> => {
    const project = await pulumiProject(sandbox, "", []);
    project.write(makeChart("chart", makeObjects(4, NAMESPACE)));
    const deploy = ["helm", "upgrade", "--install", "app", "./chart", `--namespace=${namespace}`] as const;
    return { name: "Helm", project, plan: [...deploy, "--dry-run=server"], deploy };
  };
  const pulumiKubernetes = [
    pulumi("pulumi-kubernetes", PROGRAMS.pulumiKubernetes),
    pulumi("pulumi-kubernetes --refresh", PROGRAMS.pulumiKubernetes, "--refresh"),
  ];
  return [pulumi("kubesteady", PROGRAMS.set), ...(hasPulumiKubernetes ? pulumiKubernetes : []), tofu, helm];
}

async function tryChanges(bench: Bench, namespace: string, { name, project, plan, deploy }: Tool): Promise<void> {
  const run = ([program, ...args]: Command["line"]) =>
    project.attempt(program, args, { KUBE_CONFIG_PATH: bench.sandbox.kubeconfig });
  const ref = { apiVersion: "apps/v1", kind: "Deployment", namespace, name: "app-0" };
  const podTemplate = async () => dig(await bench.cluster.get(ref), "spec", "template");
  await measure({ project, line: deploy }, bench.sandbox.kubeconfig);
  for (const { title, word, kubectl } of CHANGES) {
    await project.run(
      "kubectl",
      ...kubectl,
      "deployment/app-0",
      `--namespace=${namespace}`,
      `--field-manager=${MANAGER}`,
    );
    const before = await podTemplate();
    const [planned, deployed] = [await run(plan), await run(deploy)];
    const restarted = !equal(before, await podTemplate());
    const cells = [
      name,
      title,
      planned.code === 0 ? planned.output.includes(word) : "it fails",
      planned.output.includes(MANAGER),
      restarted ? "undoes it, and pods restart" : "leaves it",
      deployed.code === 0 ? "" : /conflict/i.test(deployed.output) ? "conflict" : "other",
    ];
    bench.behaviours.push(`| ${cells.join(" | ")} |`);
    console.error(bench.behaviours.at(-1));
  }
}

export const BEHAVIOUR: Scenarios = {
  async behaviour(bench) {
    for (const makeTool of toolsFor(bench)) {
      const namespace = await bench.namespace();
      await tryChanges(bench, namespace, await makeTool(namespace));
    }
  },
};
