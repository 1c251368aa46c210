import { Cluster, connect } from "../core";
import type { Project } from "../sandbox/project";
import { startProxy } from "../sandbox/proxy";
import type { Sandbox } from "../sandbox/sandbox";
import { pulumiProject } from "./contenders";
import { measure, summarize } from "./measure";
import type { Command, Sample } from "./measure";
import { makeObjects } from "./objects";

/** Times commands on one sandbox, and collects the rows of the report. */
export class Bench {
  readonly rows: string[] = [];
  readonly targets: string[] = [];
  readonly cluster: Cluster;
  private namespaces = 0;

  constructor(
    readonly sandbox: Sandbox,
    readonly links: Record<"loopback" | "40 ms", string>,
    /** How often to run what takes seconds, and what takes up to minutes. */
    readonly runs: Record<"quick" | "slow", number>,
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
    next: () => Command | Promise<Command>,
    count = true,
  ): Promise<Sample & { requests?: number }> {
    const runs = this.runs[pace];
    const samples: Sample[] = [];
    for (let run = 0; run < runs; run++) samples.push(await measure(await next(), this.links[link]));
    const { seconds, megabytes } = summarize(samples);
    const requests = count ? (await this.requests(await next())).all : undefined;
    this.rows.push(
      `| ${work} | ${link} | ${seconds.toFixed(2)} | ${runs} | ${requests ?? ""} | ${megabytes.toFixed(0)} |`,
    );
    console.error(this.rows.at(-1));
    return { seconds, megabytes, requests };
  }

  target(work: string, figure: number, bound: "at most" | "at least", limit: number): void {
    const met = bound === "at most" ? figure <= limit : figure >= limit;
    this.targets.push(`| ${work} | ${bound} ${limit} | ${Number(figure.toFixed(2))} | ${met ? "met" : "missed"} |`);
  }
}
