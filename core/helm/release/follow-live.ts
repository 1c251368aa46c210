// A release that does not change is declared as it was last applied. Its generated values are the exception: someone may
// have rotated one, or the state may be older than the cluster.
import { isLive } from "../../kube/reader";
import type { Reading } from "../../kube/reader";
import { valueAt } from "../../model/json";
import type { ReleaseRecord, Variant } from "../../model/release";
import type { Target } from "../../plan/scope";
import type { RenderedObject } from "../generated/candidate";
import { asApplied, counterpart } from "../generated/fields";
import { keepGenerated } from "../generated/keep";

function toCandidate({ normalized: { manifest } }: Target, generated: Variant[], reading: Reading): RenderedObject {
  const inApplied = generated.map(({ pointer: rendered, other, ...rest }) => {
    const pointer = asApplied(manifest, rendered);
    return { ...rest, pointer, other: pointer === rendered ? other : Buffer.from(`${other}`).toString("base64") };
  });
  const live = isLive(reading) ? reading : undefined;
  const variants = { generated: inApplied.filter(({ pointer }) => valueAt(manifest, pointer) !== undefined) };
  return { manifest, variants, live, previous: live };
}

const differsFromLive = ({ manifest, variants, live }: RenderedObject) =>
  live &&
  variants.generated?.some(({ pointer }) => counterpart(manifest, pointer, live) !== valueAt(manifest, pointer));

/** The targets, with the live generated values of these releases. It uses what the plan has read anyway. */
export function withLiveGenerated(
  targets: readonly Target[],
  releases: readonly Pick<ReleaseRecord, "name" | "variants">[],
  readings: ReadonlyMap<string, Reading>,
): Target[] {
  const followed = new Map<Target, RenderedObject>();
  for (const { name, variants } of releases) {
    const candidates = targets.flatMap((target) => {
      const chart = target.desired.chart ?? target.record?.applied.chart;
      const generated = chart?.release === name ? variants[chart.id]?.generated : undefined;
      return generated?.length ? [[target, toCandidate(target, generated, readings.get(target.key))] as const] : [];
    });
    if (!candidates.some(([, candidate]) => differsFromLive(candidate))) continue;
    const editable = candidates.map(([target, candidate]) => {
      const copy = { ...candidate, manifest: structuredClone(candidate.manifest) };
      followed.set(target, copy);
      return copy;
    });
    keepGenerated(editable);
  }
  return targets.map((target) => {
    const manifest = followed.get(target)?.manifest;
    return manifest ? { ...target, normalized: { ...target.normalized, manifest } } : target;
  });
}
