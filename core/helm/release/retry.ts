// An install that failed has left objects, so the program renders the chart as an upgrade. This makes it an install again.
import { isInstallHook, needsCluster } from "../../model/release";
import type { Release } from "../../model/release";
import { withAppliedAnswers } from "./as-applied";
import { chartObjectId } from "./history";
import type { ChartObject, ReleasePast } from "./history";
import { asRecorded } from "./unchanged";

const isRetry = ({ asUpgrade }: Release, { stored }: ReleasePast) => asUpgrade && stored?.pending === "install";

/** With the hooks of an install, and without the objects that only an upgrade has. Any other release stays as it is. */
export function asInstall(
  release: Release,
  objects: readonly ChartObject[],
  history: ReleasePast,
): [Release, readonly ChartObject[]] {
  if (!isRetry(release, history)) return [release, objects];
  const { retry, variants, looksUpOthers } = release;
  const isForUpgrades = (id: string) =>
    !looksUpOthers && needsCluster(variants[id]) && !history.stored?.rendered.includes(id);
  const hooks = retry
    ? [...release.hooks.filter(({ manifest }) => !isInstallHook(manifest)), ...retry.hooks]
    : release.hooks;
  const rendered = release.rendered.filter((id) => !isForUpgrades(id));
  return [
    { ...release, hooks, rendered, variants: { ...variants, ...retry?.variants } },
    objects.filter((object) => !isForUpgrades(chartObjectId(object))),
  ];
}

/** `objects` have their generated values kept, and `fresh` are the same from before that. */
export function withInstalledValues(
  release: Release,
  objects: ChartObject[],
  fresh: readonly ChartObject[],
  history: ReleasePast,
  revision: number,
): ChartObject[] {
  if (!isRetry(release, history)) return objects;
  const restored = objects.map((object, index) => {
    const record = history.records.get(chartObjectId(object));
    const transformed = fresh[index]?.manifest;
    // What the chart looks up may be the very thing that was missing.
    if (!record || !transformed || release.looksUpOthers) return object;
    return withAppliedAnswers(object, transformed, release.variants[chartObjectId(object)] ?? {}, record, false);
  });
  const onlyInInstalls = [...history.records]
    .filter(([id]) => release.offlineOnly?.includes(id))
    .map(([id, record]) => asRecorded(record, { release: release.name, id, revision }));
  return [...restored, ...onlyInInstalls];
}
