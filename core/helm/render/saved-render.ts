// An unchanged release is declared as it was last applied, so a new render would only cost time. The last one is saved
// in the encrypted state, and stands in for it. `transform` and all later steps run on it as on a new one.
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { isBuiltin } from "../../kinds/kinds";
import type { Cluster } from "../../kube/cluster";
import { clone } from "../../model/json";
import { changedLeaves } from "../../model/leaves";
import { keyOf, refOf } from "../../model/object";
import type { SavedRender } from "../../model/release";
import { isSameCluster } from "../../model/state";
import type { ObjectRecord, State } from "../../model/state";
import type { RenderedRelease, Rendering, Source } from "../../sources/document";
import { lookUp } from "./lookup";

export interface ChartSource extends Source {
  readonly rendering: Rendering;
}

/** What one object adds to its release and its manifest. */
type Part = Omit<Source, "rendering"> & { readonly rendering: Omit<Rendering, "release" | "original"> };

export interface ChartRender {
  readonly release: RenderedRelease;
  readonly parts: Part[];
}

/** Part of a saved render's key. Raise it when `ChartRender` changes, or a render finds more secrets than it did. */
export const RENDER_FORMAT = 2;

export function toChartSources({ release, parts }: ChartRender, savedRender?: SavedRender): ChartSource[] {
  const shared = { ...release, savedRender };
  return parts.map(({ rendering, manifest, ...rest }) => ({
    ...rest,
    // Later steps edit manifests in place, except those of crds/, which are large. `original` must stay as it is.
    manifest: rest.keep ? manifest : clone(manifest),
    rendering: { ...rendering, release: shared, original: manifest },
  }));
}

export function save(render: ChartRender, key: string, lookups: string[]): SavedRender | undefined {
  // Neither is what the chart gives once the cluster answers.
  if (render.release.denied || render.release.renderProblem) return undefined;
  const params = { [constants.BROTLI_PARAM_QUALITY]: 2 };
  return { key, lookups, content: brotliCompressSync(JSON.stringify(render), { params }).toString("base64") };
}

/** A value that the chart looks up in its own object follows the cluster, and only a render can tell which those are. */
async function findsOwnObjectsAsApplied(cluster: Cluster, path: string, records: ObjectRecord[]): Promise<boolean> {
  const answer = await lookUp(cluster.client, path);
  if (answer === "denied") return false;
  return (answer?.objects ?? []).every((live) => {
    const applied = records.find(({ ref }) => keyOf(ref) === keyOf(refOf(live)))?.applied;
    return !applied || changedLeaves(applied.observed ?? applied.declared, live).every(({ value }) => value === null);
  });
}

/** A chart may pick another version of an API once the cluster stops serving this one. */
async function isStillServed(cluster: Cluster, { ref }: ObjectRecord): Promise<boolean> {
  const isStable = isBuiltin(ref) && /v\d+$/.test(ref.apiVersion);
  return isStable || (await cluster.discovery.find(ref)) !== undefined;
}

/** The sources of the render with this key, if the state has it and a new one would lead to the same plan. */
export async function reuse(key: string, state: State, cluster: Cluster): Promise<ChartSource[] | undefined> {
  const { name, pending, savedRender } = state.releases?.find((release) => release.savedRender?.key === key) ?? {};
  if (!savedRender || pending) return undefined;
  const records = state.records.filter(({ applied, dropped }) => applied.chart?.release === name && !dropped);
  const checks = await Promise.all([
    cluster.identify().then((id) => isSameCluster(id, state.cluster)),
    ...savedRender.lookups.map((path) => findsOwnObjectsAsApplied(cluster, path, records)),
    ...records.map((record) => isStillServed(cluster, record)),
  ]);
  if (checks.includes(false)) return undefined;
  const text = brotliDecompressSync(Buffer.from(savedRender.content, "base64"), { chunkSize: 2 ** 20 }).toString();
  return toChartSources(JSON.parse(text) as ChartRender, savedRender);
}
