// When the values of a ConfigMap or a Secret were written, by the API server's clock and in milliseconds.
import { dig, field, keysOf } from "../model/json";
import { FIELD_MANAGER } from "../model/marks";
import type { KubeDocument, ManagedFieldsEntry } from "../model/object";
import type { ContentTimes } from "../model/state";
import { isConfig } from "./kinds";

const timeOf = ({ time }: ManagedFieldsEntry) => Date.parse(time ?? "") || 0;
const latest = (times: Iterable<number>) => [...times].reduce((a, b) => Math.max(a, b), 0);

const lastWriteOfOurs = ({ metadata }: KubeDocument) =>
  latest((metadata.managedFields ?? []).filter(({ manager }) => manager === FIELD_MANAGER).map(timeOf));

function keysOwnedBy({ fieldsV1 }: ManagedFieldsEntry): string[] {
  const names = keysOf(...["f:data", "f:binaryData", "f:stringData"].map((map) => field(fieldsV1, map)));
  return [...names].flatMap((name) => (name.startsWith("f:") ? name.slice(2) : []));
}

export interface WriteTimes {
  /** The last time that any value changed. */
  readonly any: number;
  of(key: string): number;
  /** Like `any`, apart from these keys. */
  anyBut(keys: readonly string[]): number;
}

/** Metadata is enough. `recorded` is what the state has for this object. */
export function contentWritten(config: KubeDocument, recorded?: ContentTimes): WriteTimes {
  const ours = recorded?.asOf === lastWriteOfOurs(config) ? recorded : undefined;
  const later = new Map(ours?.later);
  const times = new Map<string, number>();
  for (const entry of config.metadata.managedFields ?? []) {
    for (const key of keysOwnedBy(entry)) {
      const time = ours && entry.manager === FIELD_MANAGER ? (later.get(key) ?? ours.since) : timeOf(entry);
      // A change takes a key from all its other owners. So those who came to own it later only agreed.
      times.set(key, Math.min(time, times.get(key) ?? time));
    }
  }
  const created = Date.parse(`${dig(config, "metadata", "creationTimestamp")}`) || 0;
  const any = times.size > 0 ? latest([...times.values(), ours?.any ?? 0]) : (ours?.any ?? created);
  return {
    any,
    of: (key) => times.get(key) ?? (times.size > 0 ? 0 : any),
    anyBut: (keys) =>
      keys.some((key) => times.get(key) === any)
        ? latest([...times].flatMap(([key, time]) => (keys.includes(key) ? [] : time)))
        : any,
  };
}

/** What to record once a write of ours has turned one version of an object into another. */
export function contentTimesAfter(
  { before, after }: { before: KubeDocument; after: KubeDocument },
  recorded?: ContentTimes,
): ContentTimes | undefined {
  if (!isConfig(after)) return undefined;
  const [earlier, asOf] = [contentWritten(before, recorded), lastWriteOfOurs(after)];
  const valueIn = (config: KubeDocument, key: string) => dig(config, "data", key) ?? dig(config, "binaryData", key);
  const isSame = (key: string) => valueIn(before, key) === valueIn(after, key);

  const keys = [...keysOf(after.data, after.binaryData)];
  const times = keys.map((key): [string, number] => [key, isSame(key) ? earlier.of(key) : asOf]);
  const any = [...keys, ...keysOf(before.data, before.binaryData)].every(isSame) ? earlier.any : asOf;
  const since = times.reduce((first, [, time]) => Math.min(first, time), any);
  // With no key, `managedFields` has no time at all.
  if (since === asOf && keys.length > 0) return undefined;
  return { asOf, any, since, later: times.filter(([, time]) => time !== since) };
}
