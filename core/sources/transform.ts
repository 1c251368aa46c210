// Runs the user's `transform` over a set's objects, and follows their secrets through it.
import { isSecretKind } from "../kinds/kinds";
import { UserError } from "../model/errors";
import { hasUnknown, isObject, setAt, UNKNOWN, valueAt } from "../model/json";
import type { Json, Pointer } from "../model/json";
import { describeRef, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { Variant } from "../model/release";
import { Redactor } from "../secrets/redact";
import { secretPaths } from "../secrets/secret-paths";
import { maskQuoting } from "../secrets/secret-set";
import { toSources, unknownSource } from "./document";
import type { Source } from "./document";
import { changedLeaves, isIdentity, leavesOf } from "../model/leaves";
import type { Leaf } from "../model/leaves";

export type Transform = (object: KubeDocument) => unknown;
/** Turns what a transform returned, with any Outputs in it, into plain data. */
export type Resolve = (input: unknown, what: string) => Promise<{ value: Json | undefined; secrets: Pointer[] }>;

/** A shorter secret is too likely to be part of an innocent value. */
const SHORTEST_SUBSTRING = 6;

function secretLeavesOf({ manifest, secrets = [] }: Source): Leaf[] {
  const roots = [...secrets, ...(isSecretKind(manifest) ? [["data"], ["stringData"]] : [])];
  return roots
    .flatMap((root) =>
      leavesOf(valueAt(manifest, root)).map(({ pointer, value }) => ({ pointer: [...root, ...pointer], value })),
    )
    .filter(({ pointer }) => !isIdentity(pointer));
}

/** Calls `onRead` whenever one of these leaves is read. */
function watch(object: KubeDocument, leaves: readonly Leaf[], onRead: () => void): void {
  for (const { pointer, value } of leaves) {
    const [parent, key] = [valueAt(object, pointer.slice(0, -1)) as object, `${pointer.at(-1)}`];
    const get = () => {
      onRead();
      return value;
    };
    const set = (next: unknown) => void Object.defineProperty(parent, key, { value: next, writable: true });
    Object.defineProperty(parent, key, { get, set });
  }
}

const toBase64 = (text: string) => Buffer.from(text).toString("base64");

/** Where the values at these positions are now. A transform may have moved them, copied them or built on them. */
function follow(variants: readonly Variant[], before: KubeDocument, after: KubeDocument): Variant[] {
  const changed = changedLeaves(after, before);
  return variants.flatMap((variant) => {
    const value = valueAt(before, variant.pointer);
    const stayed = variant.pointer.length === 0 || valueAt(after, variant.pointer) === value;
    const copies = changed.flatMap(({ pointer, value: now }): Variant[] => {
      if (now === value) return [{ ...variant, pointer }];
      if (typeof now !== "string" || typeof value !== "string" || value.length < SHORTEST_SUBSTRING) return [];
      const isSecretData = isSecretKind(after) && pointer[0] === "data";
      if (isSecretData && now === toBase64(value))
        return [{ ...variant, pointer, other: toBase64(`${variant.other}`) }];
      return now.includes(value) ? [{ pointer, other: now.replaceAll(value, () => `${variant.other}`) }] : [];
    });
    return [...(stayed ? [variant] : []), ...copies];
  });
}

function refuseSecretInName({ manifest: before, origin }: Source, after: KubeDocument, hidden: readonly Leaf[]): void {
  const nameOf = ({ metadata }: KubeDocument) => `${metadata.namespace}/${metadata.name}`.toLowerCase();
  const secrets = hidden
    .map(({ value }) => `${value}`.toLowerCase())
    .filter(({ length }) => length >= SHORTEST_SUBSTRING);
  if (!secrets.some((secret) => nameOf(after).includes(secret) && !nameOf(before).includes(secret))) return;
  throw new UserError(
    `transform of ${describeRef(refOf(before))} (${origin}) puts a secret value into the name, and names are shown in every plan. Use a plain value.`,
  );
}

export class Transformer {
  /** The secrets that the transform has read so far, which it may keep and put into any later object. */
  private readonly read: Source[] = [];

  constructor(
    private readonly transform: Transform,
    private readonly resolve: Resolve,
  ) {
    if (typeof transform !== "function") throw new UserError("transform must be a function that takes an object.");
  }

  async applyToAll(sources: readonly Source[]): Promise<Source[]> {
    const results: Source[] = [];
    for (const source of sources) results.push(...(await this.apply(source)));
    if (results.length > 0 || sources.length === 0) return results;
    throw new UserError(
      "transform left out every object. Check it; to empty a Manifests on purpose, give it only `objects: []`.",
    );
  }

  async apply(source: Source): Promise<Source[]> {
    const { manifest, origin } = source;
    if (manifest.kind === UNKNOWN) return [source];
    const what = `transform of ${describeRef(refOf(manifest))} (${origin})`;
    const copy = structuredClone(manifest);
    let readSecret = false;
    watch(copy, secretLeavesOf(source), () => (readSecret = true));

    let result: unknown;
    try {
      result = await this.transform(copy);
    } catch (error) {
      // It may have tripped over the stand-in for a value that a preview does not know.
      if (hasUnknown(manifest)) return [unknownSource(what)];
      const message = error instanceof Error ? error.message : String(error);
      throw new UserError(`${what} failed: ${this.mask(message, source)}`);
    }
    if (result === null) return this.remember(source, readSecret, []);
    // Resolving the result reads every value in it.
    const mayDerive = readSecret;
    const { value, secrets } = await this.resolve(result === undefined ? copy : result, `${what}: the result`);
    if (!isObject(value))
      throw new UserError(`${what} must return an object, nothing to keep its edits, or null to leave it out.`);
    // What is built on an unknown value is unknown.
    for (const leaf of hasUnknown(manifest) ? leavesOf(value) : []) {
      if (`${leaf.value}`.includes(UNKNOWN)) setAt(value, leaf.pointer, UNKNOWN);
    }
    const edited = toSources(value, what, secrets).map((next) => this.carryOver(source, next, mayDerive));
    return this.remember(source, mayDerive, edited);
  }

  private remember(source: Source, readSecret: boolean, results: Source[]): Source[] {
    if (readSecret) this.read.push(source);
    return results;
  }

  private mask(text: string, ...more: Source[]): string {
    const found = [...this.read, ...more].map(({ manifest, secrets = [] }) =>
      new Redactor(manifest, secretPaths(manifest, secrets)).secretsIn(manifest),
    );
    return maskQuoting(
      found.flatMap(({ values, keys }) => [...values, ...keys]),
      text,
    );
  }

  /** `mayDerive` says that the transform read a secret, so that any new value may be made from it. */
  private carryOver(source: Source, next: Source, mayDerive: boolean): Source {
    const { manifest: before, rendering } = source;
    const after = next.manifest;
    const hidden = secretLeavesOf(source);
    const hiddenValues = new Set(hidden.map(({ value }) => value));
    const publicValues = new Set(
      leavesOf(before)
        .map(({ value }) => value)
        .filter((value) => !hiddenValues.has(value)),
    );
    const earlier = this.read
      .flatMap(secretLeavesOf)
      .flatMap(({ value }) => [`${value}`, Buffer.from(`${value}`, "base64").toString()]);
    const quotesEarlier = (value: Json) =>
      earlier.some((secret) => secret.length >= SHORTEST_SUBSTRING && `${value}`.includes(secret));

    const derived = changedLeaves(after, before)
      .filter(({ pointer }) => !isIdentity(pointer))
      .filter(({ value }) => hiddenValues.has(value) || (mayDerive && !publicValues.has(value)) || quotesEarlier(value))
      .map(({ pointer }) => pointer);
    if (mayDerive) refuseSecretInName(source, after, hidden);
    const stillThere = (source.secrets ?? []).filter((pointer) => valueAt(after, pointer) !== undefined);
    const secrets = [
      ...new Map([...stillThere, ...derived, ...(next.secrets ?? [])].map((at) => [at.join(), at])).values(),
    ];

    const moved = (variants: Variant[] | undefined) => variants && follow(variants, before, after);
    return {
      ...source,
      manifest: after,
      secrets: secrets.length > 0 ? secrets : undefined,
      sensitive: source.sensitive ?? next.sensitive,
      rendering: rendering && {
        ...rendering,
        variants: {
          ...rendering.variants,
          generated: moved(rendering.variants.generated),
          offline: moved(rendering.variants.offline),
        },
      },
    };
  }
}
