import { dig, equal, field, isObject, keysOf, setField } from "../model/json";
import type { Json, JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import { formatPath } from "../model/path";
import type { Path, Step } from "../model/path";
import type { Author } from "../model/plan";
import type { Applied } from "../model/state";
import { listOf, shapeOf, stepsOf } from "./lists";
import { stripServerFields } from "./normalize";
import { Ownership } from "./ownership";
import { findRepeats } from "./repeats";

/**
 * What the server made of our fields: the live object, cut down to what is declared or ours. Comparing with this
 * needs no dry run and no knowledge of how the server spells values. `instead` overrides it by path.
 */
function observe(declared: KubeDocument, live: KubeDocument, instead: ReadonlyMap<string, Json | undefined>): Json {
  function project(
    wanted: Json | undefined,
    found: Json | undefined,
    path: Path,
    owners: Ownership,
    inDeclared = false,
  ): Json | undefined {
    if (instead.size > 0 && instead.has(formatPath(path))) return instead.get(formatPath(path));
    // Inside an atomic value, all that is not set aside above is the server's own filling.
    if (wanted === undefined && !owners.ours && !(owners.insideAtomic && inDeclared)) return undefined;
    const child = (step: Step, a: Json | undefined, b: Json | undefined) =>
      project(a, b, [...path, step], owners.at(step), wanted !== undefined || (owners.insideAtomic && inDeclared));
    const missing = found === undefined || found === null;

    if (isObject(missing ? wanted : found)) {
      const result: JsonObject = {};
      for (const key of keysOf(wanted, found)) setField(result, key, child(key, field(wanted, key), field(found, key)));
      return Object.keys(result).length === 0 && missing ? undefined : result;
    }
    if (!Array.isArray(missing ? wanted : found)) return found ?? undefined;

    const list = findRepeats(path, found)?.folded ?? found;
    const shape = shapeOf(path, owners, wanted, list);
    if (!shape.keys && (listOf(wanted).length !== listOf(list).length || !listOf(list).every(isObject)))
      return list ?? undefined;
    const [wantedSteps, liveSteps] = [stepsOf(wanted, shape, list), stepsOf(list, shape)];
    const items = [...new Map([...liveSteps, ...wantedSteps])]
      .map(([id, step]) => child(step, wantedSteps.get(id)?.item, liveSteps.get(id)?.item))
      .filter((item) => item !== undefined);
    return items.length === 0 && missing ? undefined : items;
  }
  return project(declared, stripServerFields(live), [], Ownership.of(live))!;
}

export function remember(
  declared: KubeDocument,
  result: KubeDocument,
  unobserved: ReadonlyMap<string, Json | undefined> = new Map(),
): Pick<Applied, "declared" | "observed"> {
  const observed = observe(declared, result, unobserved);
  return { declared, observed: equal(observed, declared) ? undefined : observed };
}

/** What a plan hands on so that its write can be recorded. Plain JSON; it may hold secrets. */
export interface Memo {
  readonly declared: KubeDocument;
  /** What to record in place of values that the write leaves to others. No `value` records the field as absent. */
  readonly unobserved: { readonly path: string; readonly value?: Json }[];
  readonly authors?: Record<string, Author>;
}

/** The memo for an object that is created from the program's `manifest`. */
export function memoOfNew(manifest: KubeDocument): Memo {
  // A replacement starts at the count that an autoscaler chose, which must not pass for ours.
  const replicas = dig(manifest, "spec", "replicas");
  return { declared: manifest, unobserved: replicas === undefined ? [] : [{ path: "spec.replicas", value: replicas }] };
}

/** What to record once the cluster holds `result`. */
export function rememberWrite(
  { declared, unobserved, authors }: Memo,
  result: KubeDocument,
): Pick<Applied, "declared" | "observed" | "authors"> {
  return { ...remember(declared, result, new Map(unobserved.map(({ path, value }) => [path, value]))), authors };
}
