// Prints plans in Pulumi's own output, each under its resource.
import { isNoteworthy, isSameCluster } from "../../core/model";
import type { ClusterId } from "../../core/model";
import { conceal, renderDiagnostics, summarize } from "../../core/report";
import type { EngineLog } from "../engine/log";
import type { PlanEntry } from "../engine/host";
import { hasPublicLog } from "./public-log";
import type { ShownPlans } from "./shown";

export class PlanPrinter {
  /** A resource that is replaced is planned twice. */
  private readonly printed = new Set<string>();
  /** By URN, the clusters of printed plans that do not name theirs. */
  private readonly unnamed = new Map<string, ClusterId>();

  constructor(
    private readonly log: Pick<EngineLog, "write">,
    private readonly shown: Pick<ShownPlans, "add" | "has">,
    private readonly publicLog = hasPublicLog(process.env),
  ) {}

  print({ plans, urn, cluster, interim }: PlanEntry, preview: boolean): void {
    if (interim) return;
    if (cluster) this.nameClustersOnceSeveral(cluster);
    const news = plans.filter((plan) => isNoteworthy(plan) && !this.printed.has(JSON.stringify(plan)));
    if (news.length === 0) return;
    for (const plan of news) this.printed.add(JSON.stringify(plan));
    const summary = summarize(news);
    const text = `${summary}\n${renderDiagnostics(this.publicLog ? news.map(conceal) : news)}`;
    if (preview) this.shown.add(text);
    if (!preview && this.shown.has(text)) return this.log.write(summary, { urn, ephemeral: true });
    this.log.write(text, { urn });
    if (urn && cluster && news.every((plan) => !plan.cluster)) this.unnamed.set(urn, cluster);
  }

  /** In a stack's first run, some plans are printed before a second cluster turns up. */
  private nameClustersOnceSeveral(cluster: ClusterId): void {
    const [first] = this.unnamed.values();
    if (!first || isSameCluster(first, cluster)) return;
    for (const [urn, { server }] of this.unnamed) this.log.write(`This is on the cluster at ${server}.`, { urn });
    this.unnamed.clear();
  }
}
