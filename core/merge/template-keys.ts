// The labels and annotations of a workload's pod template, where a write may differ from the program: a change waits for
// the next rollout, or a restart stamp is added.
import { quirksOf } from "../kinds/kinds";
import { dig, equal, isObject, keysOf, objectsIn } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import type { Applied, TemplateKey } from "../model/state";
import type { ObjectRules } from "../rules/rules";
import { Ownership } from "./ownership";

const METADATA = ["spec", "template", "metadata"];

/** With no `value`, the key is absent. */
export interface TemplateValue extends TemplateKey {
  readonly value?: Json;
}

export const pathOf = ({ type, key }: TemplateKey) => [...METADATA, type, key];

export const valueOf = (object: Json | undefined, key: TemplateKey) => dig(object, ...pathOf(key));

/** These keys, with the values that they have in `object`. */
export const valuesIn = (object: Json | undefined, keys: readonly TemplateKey[]): TemplateValue[] =>
  keys.map(({ type, key }) => ({ type, key, value: valueOf(object, { type, key }) }));

/** In a preview, any map on the way may be unknown, and then has no keys to set. */
function isKnownMap(object: KubeDocument, type: TemplateKey["type"]): boolean {
  const optional = [dig(object, ...METADATA), dig(object, ...METADATA, type)];
  return isObject(dig(object, "spec", "template")) && optional.every((map) => map === undefined || isObject(map));
}

export function withValues(object: KubeDocument, values: readonly TemplateValue[]): KubeDocument {
  const settable = values.filter(({ type }) => isKnownMap(object, type));
  if (settable.length === 0) return object;
  const metadata = { ...(dig(object, ...METADATA) as JsonObject) };
  for (const { type, key, value } of settable) {
    const entries = Object.entries({ ...(metadata[type] as JsonObject), [key]: value });
    const present = entries.filter(([, one]) => one !== undefined);
    if (present.length > 0) metadata[type] = Object.fromEntries(present);
    else delete metadata[type];
  }
  const template = { ...(dig(object, "spec", "template") as JsonObject), metadata };
  return { ...object, spec: { ...(object.spec as JsonObject), template } };
}

/** What the last up left for the next rollout, and the cluster still lacks. */
export function stillPostponed(last: Applied | undefined, live: KubeDocument): TemplateKey[] {
  return last?.postponed?.filter((key) => !equal(valueOf(last.declared, key), valueOf(live, key))) ?? [];
}

/** What the last up declared, with the values that it wrote in place of the postponed ones. */
export function asWritten(last: Applied, live: KubeDocument): KubeDocument {
  return withValues(last.declared, valuesIn(last.observed, stillPostponed(last, live)));
}

/** The keys whose change by the program can wait, each with the value that it keeps meanwhile. */
export function findPostponable(
  manifest: KubeDocument,
  last: Applied | undefined,
  live: KubeDocument,
  rules: ObjectRules,
): TemplateValue[] {
  if (!rules.postponesAny || !quirksOf(live).rolling) return [];
  const written = last && asWritten(last, live);
  const keys = (["labels", "annotations"] as const)
    .filter((type) => isKnownMap(manifest, type))
    .flatMap((type) => {
      const names = keysOf(dig(manifest, ...METADATA, type), dig(written, ...METADATA, type));
      return [...names].map((key) => ({ type, key }));
    });
  // The server refuses a template that the workload's own selector does not pick.
  const selectors = [manifest, live].map((version) => dig(version, "spec", "selector"));
  const selected = new Set<unknown>([
    ...keysOf(...selectors.map((selector) => dig(selector, "matchLabels"))),
    ...selectors.flatMap((selector) => objectsIn(dig(selector, "matchExpressions"))).map(({ key }) => key),
  ]);
  return keys.flatMap((key) => {
    if (key.type === "labels" && selected.has(key.key)) return [];
    const [path, wanted, now] = [pathOf(key), valueOf(manifest, key), valueOf(live, key)];
    if (equal(wanted, now) || !rules.postponingRule(path) || rules.createOnly(path)) return [];
    if (!last) return { ...key, value: now };
    if (equal(wanted, valueOf(written, key))) return [];
    // Someone's edit is drift as ever, so the value that stays is the one that we wrote.
    const owners = path.reduce((outer, step) => outer.at(step), Ownership.of(live));
    const isTheirs = now === undefined || !owners.ours;
    return { ...key, value: isTheirs ? valueOf(written, key) : now };
  });
}
