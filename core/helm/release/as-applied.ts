// A new render of an object may differ from the last only because `.Release.IsUpgrade` or `lookup` now answer otherwise.
// Where the user has not asked for an upgrade, those fields stay as they were applied.
import { isSecretKind } from "../../kinds/kinds";
import { equal, field, isContainer, isObject, keysOf } from "../../model/json";
import type { Json } from "../../model/json";
import { changedLeaves, digestOf } from "../../model/leaves";
import type { KubeDocument } from "../../model/object";
import type { Variants } from "../../model/release";
import type { ObjectRecord } from "../../model/state";
import { counterpart } from "../generated/fields";
import type { ChartObject } from "./history";

/** One field in each version of an object. */
type Versions = Record<"online" | "offline" | "transformed" | "settled" | "applied", Json | undefined>;
/** Whether a value under this key was the chart's own, though a first install with no cluster would not give it. */
type Trust = (key: string) => boolean;

function descend(versions: Versions, pick: (value: Json | undefined) => Json | undefined): Versions {
  return Object.fromEntries(Object.entries(versions).map(([name, value]) => [name, pick(value)])) as Versions;
}

function restoreList(versions: Versions, key: string, trusts: Trust): Json[] | undefined {
  const lists = Object.values(versions) as Json[][];
  const { settled, applied } = versions as Record<keyof Versions, Json[]>;
  const nameOf = (item: Json) => field(item, "name");
  const hasUniqueNames = (list: Json[]) => list.every(nameOf) && new Set(list.map(nameOf)).size === list.length;
  if (!lists.every(hasUniqueNames)) {
    if (lists.some(({ length }) => length !== settled.length)) return undefined;
    const at = (index: number) => descend(versions, (list) => (list as Json[])[index]);
    return settled.map((item, index) => {
      const restored = restore(at(index), key, trusts);
      return restored === undefined ? item : restored;
    });
  }
  const restoreItem = (item: Json) => {
    const sameName = descend(versions, (list) => (list as Json[]).find((other) => nameOf(other) === nameOf(item)));
    return restore(sameName, key, trusts);
  };
  const items = settled.map(restoreItem).filter((item) => item !== undefined);
  applied.forEach((item, index) => {
    if (!settled.some((other) => nameOf(other) === nameOf(item)) && restoreItem(item)) items.splice(index, 0, item);
  });
  return items;
}

function restore(versions: Versions, key: string, trusts: Trust): Json | undefined {
  const { online, offline, transformed, settled, applied } = versions;
  if (equal(online, offline)) return settled;
  if (Object.values(versions).every(isObject)) {
    const under = (name: string) => descend(versions, (object) => field(object, name));
    const entries = [...keysOf(settled, offline)].map((name) => [name, restore(under(name), name, trusts)] as const);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  const list = Object.values(versions).every(Array.isArray) && restoreList(versions, key, trusts);
  if (list) return list;
  const wasFromChart = equal(applied, offline) || (applied !== undefined && !isContainer(applied) && trusts(key));
  return wasFromChart && equal(transformed, online) ? applied : settled;
}

/**
 * `object` has its generated values kept, and `transformed` is its manifest from before that. With `sameValues`, the
 * chart and its values are those that made the record.
 */
export function withAppliedAnswers(
  object: ChartObject,
  transformed: KubeDocument,
  { onlineManifest: online, offlineManifest: offline }: Variants,
  { applied: { declared, chart, secrets } }: ObjectRecord,
  sameValues: boolean,
): ChartObject {
  if (!online || !offline) return object;
  const settled = object.manifest;
  const plainKeys = isSecretKind(settled) ? [...keysOf(online.stringData, offline.stringData)] : [];
  const stringData = plainKeys.map((key) => [key, counterpart(settled, ["stringData", key], declared)] as const);
  const applied = plainKeys.length > 0 ? { ...declared, stringData: Object.fromEntries(stringData) } : declared;
  const trusts = (key: string) => sameValues && !chart?.editedKeys?.includes(digestOf(key));
  const manifest = restore({ online, offline, transformed, settled, applied }, "", trusts) as KubeDocument;
  const mayBeSecret = secrets?.length ? changedLeaves(manifest, settled).map(({ pointer }) => pointer) : [];
  return {
    ...object,
    manifest,
    ...(mayBeSecret.length > 0 && { secrets: [...(object.secrets ?? []), ...mayBeSecret] }),
  };
}
