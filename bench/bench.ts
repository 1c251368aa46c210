import { Cluster, connect } from "../core/kube";
import type { Project } from "../sandbox/project";
import { startProxy } from "../sandbox/proxy";
import type { Sandbox } from "../sandbox/sandbox";
import { pulumiProject } from "./contenders";
import { measure, summarize } from "./measure";
import type { Command, Sample } from "./measure";
import { makeObjects } from "./objects";

export type Scenarios = Record<string, (bench: Bench) => Promise<void>>;

type Next = () => Command | Promise<Command>;

/** Times commands on one sandbox, and collects the rows of the report. */
export class Bench {
  readonly rows: string[] = [];
  readonly targets: string[] = [];
  readonly behaviours: string[] = [];
  readonly verdicts: string[] = [];
  readonly cluster: Cluster;
  private namespaces = 0;

  constructor(
    readonly sandbox: Sandbox,
    readonly links: Record<"loopback" | "40 ms", string>,
    /** How often to run what takes seconds, and what takes up to minutes. */
    readonly runs: Record<"quick" | "slow" | "once", number>,
    /** A folder of manifests, and a chart, to use in place of the generated monitoring stack. */
    readonly corpus: { readonly manifests?: string; readonly chart?: string },
  ) {
    this.cluster = new Cluster(connect({ kubeconfig: sandbox.kubeconfig }));
  }

  async namespace(): Promise<string> {
    const name = `bench-${this.namespaces++}`;
    await this.cluster.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } }, false);
    return name;
  }

  async deployed(program: string, count: number): Promise<{ project: Project; namespace: string }> {
    const namespace = await this.namespace();
    const project = await pulumiProject(this.sandbox, program, makeObjects(count, namespace));
    await project.up();
    return { project, namespace };
  }

  /** The API requests of one more run, through a proxy that would distort its time. */
  async requests(command: Command): Promise<{ all: number; writes: number }> {
    const proxy = await startProxy(this.sandbox.kubeconfig);
    await measure(command, proxy.kubeconfig).finally(() => proxy.close());
    return { all: proxy.requests.length, writes: proxy.requests.filter(({ method }) => method !== "GET").length };
  }

  async time(
    work: string,
    link: keyof Bench["links"],
    pace: keyof Bench["runs"],
    next: Next,
    count = true,
  ): Promise<Sample & { requests?: number }> {
    const samples: Sample[] = [];
    for (let run = 0; run < this.runs[pace]; run++) samples.push(await measure(await next(), this.links[link]));
    const requests = count ? (await this.requests(await next())).all : undefined;
    return { ...this.addRow(work, link, samples, requests), requests };
  }

  /** Some work, with its time over that of its baseline. They take turns, so a slow spell falls on both. */
  async compare(
    work: [string, Next],
    baseline: [string, Next],
    pace: keyof Bench["runs"] = "quick",
    link: keyof Bench["links"] = "40 ms",
  ): Promise<Sample & { ratio: number }> {
    const [ofWork, ofBaseline]: [Sample[], Sample[]] = [[], []];
    for (let run = 0; run < this.runs[pace]; run++) {
      ofBaseline.push(await measure(await baseline[1](), this.links[link]));
      ofWork.push(await measure(await work[1](), this.links[link]));
    }
    const { seconds } = this.addRow(baseline[0], link, ofBaseline);
    const requests = pace === "quick" ? (await this.requests(await work[1]())).all : undefined;
    const summary = this.addRow(work[0], link, ofWork, requests);
    return { ...summary, ratio: summary.seconds / seconds };
  }

  private addRow(work: string, link: string, samples: Sample[], requests?: number): Sample {
    const summary = summarize(samples);
    const megabytes = [summary.megabytes, summary.nodeMegabytes].map((figure) => figure.toFixed(0));
    const cells = [work, link, summary.seconds.toFixed(2), samples.length, requests ?? "", ...megabytes];
    this.rows.push(`| ${cells.join(" | ")} |`);
    console.error(this.rows.at(-1));
    return summary;
  }

  target(work: string, figure: number, bound: "at most" | "at least", limit: number): void {
    const met = bound === "at most" ? figure <= limit : figure >= limit;
    this.targets.push(`| ${work} | ${bound} ${limit} | ${Number(figure.toFixed(2))} | ${met ? "met" : "missed"} |`);
    console.error(this.targets.at(-1));
  }
}
