// How long each tool, with its default settings, takes to say whether a release works. It needs a real node.
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../core/model";
import type { JsonObject, KubeDocument } from "../../core/model";
import { combine } from "../../core/rules";
import { whyNoNode } from "../../sandbox/node/host";
import { Project } from "../../sandbox/project";
import { startSandbox } from "../../sandbox/sandbox";
import type { Sandbox } from "../../sandbox/sandbox";
import type { Bench, Scenarios } from "../bench";
import { makeChart, NAMESPACE } from "../chart";
import { pulumiProject } from "../contenders";
import { median } from "../measure";

interface Release {
  readonly container?: JsonObject;
  readonly pod?: JsonObject;
}

const IMAGE = "localhost/app:1";
const shell = (script: string) => ["sh", "-c", script];
const failing = { name: "helper", image: IMAGE, command: shell("exit 1") };

const FAILURES: Record<string, Release> = {
  "A bad image": { container: { image: "localhost/app:absent" } },
  "A crash loop": { container: { command: shell("exit 1") } },
  "A missing Secret key": {
    container: { env: [{ name: "KEY", valueFrom: { secretKeyRef: { name: "keys", key: "absent" } } }] },
  },
  "A missing ConfigMap": {
    container: { volumeMounts: [{ name: "config", mountPath: "/config" }] },
    pod: { volumes: [{ name: "config", configMap: { name: "absent" } }] },
  },
  "A low memory limit": { container: { command: ["tail", "/dev/zero"], resources: { limits: { memory: "16Mi" } } } },
  "A failing init container": { pod: { initContainers: [failing] } },
  "A failing sidecar": { pod: { initContainers: [{ ...failing, restartPolicy: "Always" }] } },
};

/** The cases start this many milliseconds apart, so that their programs do not all load at once. */
const STAGGER = 30_000;

function objectsOf(namespace: string, { container, pod }: Release): KubeDocument[] {
  const labels = { app: "web" };
  const readinessProbe = { httpGet: { path: "/", port: 8080 }, periodSeconds: 1 };
  const containers = [{ name: "app", image: IMAGE, readinessProbe, ...container }];
  const template = { metadata: { labels }, spec: { containers, ...pod } };
  return [
    { apiVersion: "v1", kind: "Secret", metadata: { namespace, name: "keys" }, stringData: { present: "a value" } },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { namespace, name: "web" },
      spec: { replicas: 1, selector: { matchLabels: labels }, template },
    },
  ];
}

interface Verdict {
  readonly seconds: number;
  readonly passed: boolean;
  readonly output: string;
}

type Deploy = (release: Release) => Promise<Verdict>;
type Tool = (sandbox: Sandbox, namespace: string) => Deploy | Promise<Deploy>;

async function timed(project: Project, script: string): Promise<Verdict> {
  const start = performance.now();
  const { code, output } = await project.attempt("sh", ["-c", script]);
  return { seconds: (performance.now() - start) / 1000, passed: code === 0, output };
}

const kubesteady =
  (settings: object): Tool =>
  async (sandbox, namespace) => {
    const program = `new (require("kubesteady").Manifests)("all", { objects, ...${JSON.stringify(settings)} });`;
    const project = await pulumiProject(sandbox, program, []);
    return (release) => {
      project.write({ "objects.json": JSON.stringify(objectsOf(namespace, release)) });
      return timed(project, "pulumi up --yes");
    };
  };

const helm: Tool = ({ folder, env }, namespace) => {
  const project = Project.create(folder, env);
  return (release) => {
    project.write(makeChart("chart", objectsOf(NAMESPACE, release)));
    return timed(project, `helm upgrade --install --wait app ./chart --namespace=${namespace}`);
  };
};

const kubectl: Tool = ({ folder, env }, namespace) => {
  const project = Project.create(folder, env);
  return (release) => {
    const items = objectsOf(namespace, release);
    project.write({ "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) });
    return timed(
      project,
      `kubectl apply -f all.json && kubectl rollout status deployment/web --namespace=${namespace}`,
    );
  };
};

let namespaces = 0;

/** Has the tool deploy a healthy release to a namespace of its own. */
async function prepare(sandbox: Sandbox, tool: Tool): Promise<Deploy> {
  const namespace = `verdict-${namespaces++}`;
  await new Project(sandbox.folder, sandbox.env).run("kubectl", "create", "namespace", namespace);
  const deploy = await tool(sandbox, namespace);
  const { passed, output } = await deploy({});
  if (!passed) throw new UserError(`A healthy release failed:\n${output}`);
  return deploy;
}

function addRow(bench: Bench, title: string, verdicts: readonly Omit<Verdict, "output">[]): void {
  const cells = verdicts.map(({ seconds, passed }) => `${passed ? "passes" : "fails"} in ${seconds.toFixed(1)} s`);
  bench.verdicts.push(`| ${[title, ...cells].join(" | ")} |`);
  console.error(bench.verdicts.at(-1));
}

/** The tools take turns. With `stableFor: 0`, an up ends as soon as the rollout is complete. */
async function timeHealthy(bench: Bench, sandbox: Sandbox): Promise<void> {
  const tools = [kubesteady({ stableFor: 0 }), kubesteady({}), helm, kubectl];
  const deploys = await Promise.all(tools.map((tool) => prepare(sandbox, tool)));
  const runs = deploys.map((): Verdict[] => []);
  for (let run = 0; run < bench.runs.slow; run++) {
    const release = { container: { env: [{ name: "RUN", value: `${run}` }] } };
    for (const [index, deploy] of deploys.entries()) runs[index]?.push(await deploy(release));
  }
  const [atOnce, ...byDefault] = runs.map((verdicts) => ({
    seconds: median(verdicts.map(({ seconds }) => seconds)),
    passed: verdicts.every(({ passed }) => passed),
  }));
  if (!atOnce || !byDefault[0]) return;
  addRow(bench, "A healthy release", byDefault);
  addRow(bench, "The same, with stableFor: 0", [atOnce]);
  bench.target(
    "Seconds that stableFor adds",
    byDefault[0].seconds - atOnce.seconds,
    "at most",
    combine().stableFor + 2,
  );
}

/** These mostly wait, so they run side by side. */
async function timeFailures(bench: Bench, sandbox: Sandbox): Promise<void> {
  const cases = [];
  for (const [title, release] of Object.entries(FAILURES)) {
    const deploys = await Promise.all([kubesteady({}), helm, kubectl].map((tool) => prepare(sandbox, tool)));
    cases.push({ title, release, deploys });
  }
  const results = cases.map(async ({ title, release, deploys }, index) => {
    await sleep(index * STAGGER);
    return { title, verdicts: await Promise.all(deploys.map((deploy) => deploy(release))) };
  });
  for (const { title, verdicts } of await Promise.all(results)) {
    addRow(bench, title, verdicts);
    const [ours = Infinity, ...peers] = verdicts.map(({ seconds, passed }) => (passed ? Infinity : seconds));
    bench.target(`${title}: seconds to the verdict`, ours, "at most", 90);
    bench.target(`${title}: times as fast as the faster peer`, Math.min(...peers) / ours, "at least", 3);
  }
}

export const VERDICTS: Scenarios = {
  async verdicts(bench) {
    const why = whyNoNode();
    if (why) return console.error(`Not run: verdicts. ${why}`);
    // The other scenarios share a sandbox that is running already, with fewer controllers.
    delete process.env.SANDBOX_CONTROLLERS;
    const sandbox = await startSandbox(["helm"], { kubelet: "real" });
    try {
      await timeHealthy(bench, sandbox);
      await timeFailures(bench, sandbox);
    } finally {
      await sandbox.stop();
    }
  },
};
