// Generated manifests of the size and shape of kube-prometheus: CRDs with long schemas, dashboards, and small objects.
import type { Json, JsonObject, KubeDocument } from "../core/model";
import { makeObjects } from "./objects";

/** Seeded, so that every run measures the same text. */
class Words {
  private readonly vocabulary: string[];

  constructor(private seed: number) {
    const letter = () => "etaoinshrdlcumwfgypb".charAt(this.skewed(20));
    this.vocabulary = Array.from({ length: 4000 }, () => Array.from({ length: 3 + this.below(7) }, letter).join(""));
  }

  below(limit: number): number {
    this.seed = (this.seed * 48271) % 2147483647;
    return this.seed % limit;
  }

  /** Low numbers are far likelier, as a few words are in any text. */
  private skewed(limit: number): number {
    return this.below(1 + this.below(1 + this.below(limit)));
  }

  take(count: number): string {
    return Array.from({ length: count }, () => this.vocabulary[this.skewed(this.vocabulary.length)]).join(" ");
  }
}

function schemaOf(words: Words, depth: number): JsonObject {
  const description = Array.from({ length: 1 + words.below(4) }, () => words.take(8)).join("\n");
  if (depth === 0) return { description, type: "string" };
  const fields = Array.from({ length: 2 + words.below(5) }, (): [string, Json] => [
    words.take(2).replace(" ", ""),
    schemaOf(words, words.below(depth)),
  ]);
  return { description, properties: Object.fromEntries(fields), type: "object" };
}

/** An operator's CRDs embed the same few types, such as a container or TLS settings, many times over. */
export function makeCrds(group: string, count: number, sectionsEach: number): KubeDocument[] {
  const words = new Words(1);
  const types = Array.from({ length: 70 }, () => schemaOf(words, 5));
  return Array.from({ length: count }, (_, index) => {
    const sections = Array.from({ length: sectionsEach }, (_, section): [string, Json] => [
      `section${section}`,
      types[words.below(types.length)] ?? {},
    ]);
    const spec = { properties: Object.fromEntries(sections), type: "object" };
    const schema = { openAPIV3Schema: { properties: { spec }, type: "object" } };
    return {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `thing${index}s.${group}` },
      spec: {
        group,
        names: { kind: `Thing${index}`, plural: `thing${index}s` },
        scope: "Namespaced",
        versions: [{ name: "v1", schema, served: true, storage: true }],
      },
    };
  });
}

/** ConfigMaps that each hold a dashboard of this many bytes: JSON in which only titles, queries and places differ. */
export function makeDashboards(namespace: string, count: number, bytes: number): KubeDocument[] {
  const words = new Words(2);
  const panel = (id: number) => ({
    datasource: { type: "prometheus", uid: "${datasource}" },
    fieldConfig: { defaults: { custom: { fillOpacity: 10, showPoints: "never", spanNulls: true }, unit: "bytes" } },
    gridPos: { h: 7, w: 12, x: words.below(24), y: id * 7 },
    id,
    options: { legend: { asTable: true, calcs: ["lastNotNull"], placement: "right" }, tooltip: { mode: "single" } },
    targets: [{ expr: `sum(rate(${words.take(4).replaceAll(" ", "_")}{namespace="$namespace"}[5m])) by (pod)` }],
    title: words.take(3),
  });
  return Array.from({ length: count }, (_, index) => {
    let text = "";
    for (let id = 0; text.length < bytes; id++) text += `${JSON.stringify(panel(id), null, 4)},\n`;
    const data = { "dashboard.json": text.slice(0, bytes) };
    return { apiVersion: "v1", kind: "ConfigMap", metadata: { name: `dashboard-${index}`, namespace }, data };
  });
}

export function makeMonitoringStack(namespace: string): KubeDocument[] {
  return [
    ...makeCrds(`${namespace}.example.com`, 10, 18),
    ...makeDashboards(namespace, 33, 30_000),
    ...makeObjects(88, namespace),
  ];
}
