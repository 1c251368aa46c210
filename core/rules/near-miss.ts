// Finds what a rule that matches nothing was probably meant to say.
import { kindSpelledAs } from "../kinds/spellings";
import { groupBy } from "../model/group";
import type { Group } from "../model/group";
import { field, isObject, walk } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument, Ref } from "../model/object";
import { metadataKey } from "../model/path";
import type { Path, Step } from "../model/path";
import type { RuleMatch } from "../model/settings";
import { parseFieldPattern } from "./field-pattern";
import type { FieldPattern } from "./field-pattern";
import { anyKeyPattern, literalOf } from "./key-pattern";
import { nameGlob } from "./name-glob";
import { remember } from "./rule-index";
import { nearest } from "./typos";
import type { Resembles } from "./typos";

export interface NearMiss {
  readonly part: keyof RuleMatch | "fields" | "managers" | "annotations" | "labels";
  readonly written: string;
  readonly meant: string;
}

/** Words that many patterns are compared with. */
class Words {
  private readonly starts = new Map<string, Set<string>>();

  constructor(private readonly words: readonly string[]) {}

  /** `prdo-*` is compared with how each word starts. Other globs are compared as they are. */
  correct(written: string, resembles: Resembles): string[] {
    const stem = /^([^*]{3,})\*$/.exec(written)?.[1];
    if (stem === undefined) return nearest(written, this.words, resembles);
    const last = stem.slice(-1).toLowerCase();
    const whole = remember(this.starts, `${stem.length} ${last}`, () => {
      const starts = this.words.flatMap((word) => [0, 1, -1].map((more) => word.slice(0, stem.length + more)));
      return new Set(starts.filter((start) => start.slice(-1).toLowerCase() === last));
    });
    return nearest(stem, whole, resembles).map((start) => `${start}*`);
  }
}

const correctGlob = (written: string, words: Iterable<string>, resembles: Resembles) =>
  new Words([...words]).correct(written, resembles);

const MATCH_PARTS = ["kind", "name", "namespace", "apiVersion"] as const;

export function matchTest(match: RuleMatch): (ref: Ref) => boolean {
  const tests = MATCH_PARTS.flatMap((part) => (match[part] ? { part, test: nameGlob(match[part]) } : []));
  return (ref) => tests.every(({ part, test }) => test(ref[part] ?? ""));
}

/** `apps` for `apps/v1`, and `core/v1`, which is how Pulumi's type names have `v1`. */
const isVersionOf = (written: string, actual: string) =>
  actual.startsWith(`${written}/`) || written === `core/${actual}`;

/** The objects that idle rules are compared with. There may be thousands of each, so objects go by kind and namespace. */
export class MatchCandidates {
  private readonly groups: Group<Ref>[];
  private readonly names = new Map<string, Words>();

  constructor(refs: readonly Ref[]) {
    this.groups = groupBy(refs, ({ apiVersion, kind, namespace }) => `${apiVersion} ${kind} ${namespace}`);
  }

  /** For a `match` that fits none of them: the one word that keeps it from fitting some. */
  missedBy(match: RuleMatch, resembles: Resembles): NearMiss | undefined {
    for (const part of MATCH_PARTS) {
      const written = match[part];
      const meant = written === undefined ? undefined : this.correct(match, part, written, resembles);
      if (written !== undefined && meant !== undefined) return { part, written, meant };
    }
    return undefined;
  }

  private correct(match: RuleMatch, part: keyof RuleMatch, written: string, resembles: Resembles): string | undefined {
    const others = { ...match, [part]: undefined, name: undefined };
    const fitting = () => {
      const fits = matchTest(others);
      return this.groups.filter(([first]) => fits(first));
    };
    if (part === "name") {
      const names = remember(
        this.names,
        JSON.stringify(others),
        () =>
          new Words(
            fitting()
              .flat()
              .map(({ name }) => name),
          ),
      );
      return names.correct(written, resembles)[0];
    }
    const actual = [...new Set(this.groups.flatMap(([first]) => first[part] ?? []))].filter((word) => word !== written);
    return [
      ...(part === "kind" ? actual.filter((kind) => kind === kindSpelledAs(written)) : []),
      ...(part === "apiVersion" ? actual.filter((version) => isVersionOf(written, version)) : []),
      ...correctGlob(written, actual, resembles),
    ].find((meant) =>
      fitting()
        .flat()
        .some(matchTest({ ...match, [part]: meant })),
    );
  }
}

interface Reached {
  readonly path: Path;
  readonly value?: Json;
}

function childrenOf({ path, value }: Reached): (Reached & { step: Step })[] {
  const child = (step: Step, inner?: Json) => ({ step, path: [...path, step], value: inner });
  if (Array.isArray(value)) return value.map((item, index) => child({ id: `${index}`, index, item }, item));
  return isObject(value) ? Object.entries(value).map(([key, inner]) => child(key, inner)) : [];
}

function follow(pattern: FieldPattern, objects: readonly KubeDocument[]): Reached[] {
  return pattern.reduce<Reached[]>(
    (reached, { test }) => reached.flatMap(childrenOf).filter(({ step }) => test(step)),
    objects.map((value) => ({ path: [], value })),
  );
}

export const hasField = (written: string, objects: readonly KubeDocument[]) =>
  objects.some((object) => follow(parseFieldPattern(written), [object]).length > 0);

/** For a path that is in none of these objects: the same path with one word changed or a `[*]` added, which is. */
export function missedField(written: string, objects: readonly KubeDocument[], resembles: Resembles) {
  const pattern = parseFieldPattern(written);
  for (const [depth, { word }] of pattern.entries()) {
    if (!word) continue;
    // `containers.image` names no item of the list.
    if (!word.ofItem && written[word.at - 1] === ".") {
      const meant = `${written.slice(0, word.at - 1)}[*]${written.slice(word.at - 1)}`;
      const inList = follow(pattern.slice(0, depth), objects).some(({ value }) => Array.isArray(value));
      if (inList && hasField(meant, objects)) return { part: "fields", written, meant } satisfies NearMiss;
    }
    const siblings = follow(pattern.slice(0, depth), objects).flatMap(childrenOf);
    const names = siblings.map(({ step, value }) => (word.ofItem ? field(value, "name") : step));
    // Any other name would need quotes that the pattern may not have.
    const plain = word.text.includes(".") ? /^[\w./-]+$/ : /^[\w/-]+$/;
    const candidates = names.flatMap((name) => (typeof name === "string" && plain.test(name) ? name : []));
    for (const name of correctGlob(word.text, candidates, resembles)) {
      const meant = written.slice(0, word.at) + name + written.slice(word.at + word.text.length);
      if (hasField(meant, objects)) return { part: "fields", written, meant } satisfies NearMiss;
    }
  }
  return undefined;
}

export const managersOf = (objects: readonly KubeDocument[]) =>
  new Set(objects.flatMap(({ metadata }) => metadata.managedFields?.flatMap(({ manager }) => manager ?? []) ?? []));

/** For a glob that fits none of these managers. */
export function missedManager(written: string, managers: Iterable<string>, resembles: Resembles) {
  const [meant] = correctGlob(written, managers, resembles);
  return meant === undefined ? undefined : ({ part: "managers", written, meant } satisfies NearMiss);
}

/** The annotation and label keys of objects and their templates. */
export function metadataKeysOf(objects: readonly KubeDocument[]): Record<"annotations" | "labels", Set<string>> {
  const keys = { annotations: new Set<string>(), labels: new Set<string>() };
  for (const object of objects) {
    walk(object, (_value, pointer) => {
      const found = metadataKey(pointer.slice(-3).map(String));
      if (found) keys[found.type].add(found.key);
    });
  }
  return keys;
}

/** Shorter text is a slip away from a part of many keys. */
const SHORTEST_KEY_TEXT = 6;

/** For a pattern that matches none of these keys: the key that it nearly matches. */
export function missedKey(part: "annotations" | "labels", written: string, keys: Iterable<string>, like: Resembles) {
  const text = literalOf(written);
  if (text === undefined || text.length < SHORTEST_KEY_TEXT) return undefined;
  const test = anyKeyPattern([written]);
  const starts = (key: string) => (written.startsWith("^") ? [0] : [...Array(key.length).keys()]);
  const pieces = (key: string) =>
    starts(key).flatMap((start) => [0, 1, -1].map((more) => key.slice(start, start + text.length + more)));
  const meant = [...keys].find(
    (key) => !test(key) && !key.includes(text) && pieces(key).some((piece) => like(text, piece)),
  );
  return meant === undefined ? undefined : ({ part, written, meant } satisfies NearMiss);
}
