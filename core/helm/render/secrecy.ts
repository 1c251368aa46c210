// Which fields of a rendered object are secret.
import { UserError } from "../../model/errors";
import { isContainer, isObject, keysOf, valueAt, walk } from "../../model/json";
import type { Json, Pointer } from "../../model/json";
import { describeRef, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { changedLeaves, isIdentity, leavesOf } from "../../model/leaves";
import { Redactor, SECRET } from "../../secrets/redact";
import { secretPaths } from "../../secrets/secret-paths";
import { DUMMY_KEY } from "./dummy-secrets";

export const textsAt = (root: Json | undefined, pointers: readonly Pointer[]) =>
  pointers
    .flatMap((pointer) => leavesOf(valueAt(root, pointer)))
    .flatMap(({ value }) => (typeof value === "string" || typeof value === "number" ? `${value}` : []));

const secretInName = (kind: string) =>
  new UserError(
    `The chart puts a secret value into the name of a ${kind}, and names are shown in every plan. Pass that value in plain.`,
  );

/** Without its counterpart in the render with dummies, nothing says which fields of an object are public. */
export function secretFields(manifest: KubeDocument, dummy: KubeDocument | undefined): Pointer[] {
  if (!dummy) return [[]];
  return changedLeaves(manifest, dummy)
    .map(({ pointer }) => pointer)
    .filter((pointer) => !isIdentity(pointer));
}

const keysOnlyIn = (map: Json | undefined, other: Json | undefined) =>
  [...keysOf(map)].filter((key) => valueAt(other, [key]) === undefined);

/** The maps that have another key in the render with dummies. They are secret as a whole, which hides their keys. */
export function mapsWithSecretKeys(manifest: KubeDocument, dummy: KubeDocument | undefined): Pointer[] {
  const found: Pointer[] = [];
  walk(dummy === manifest ? undefined : dummy, (other, pointer) => {
    const map = valueAt(manifest, pointer);
    const [key] = keysOnlyIn(map, other);
    if (key === undefined || keysOnlyIn(other, map).length === 0) return;
    if (canHideKey(manifest, pointer, key)) found.push([...pointer]);
  });
  return found;
}

/** A secret may also choose between two fields of a built-in kind, whose names are shown in any case. */
function canHideKey(manifest: KubeDocument, map: Pointer, key: string): boolean {
  const shown = new Redactor(manifest, secretPaths(manifest, [map])).value([], manifest);
  return valueAt(shown, [...map, key]) === undefined;
}

/**
 * What else may be secret where `without` was rendered with secrets left out: a key that it lacks, and a value for which
 * the chart's own fallback happens to be the secret.
 */
export function doubtfulFields(manifest: KubeDocument, without: KubeDocument, secrets: readonly string[]): Pointer[] {
  const spellings = secrets.filter(Boolean).flatMap((secret) => [secret, Buffer.from(secret).toString("base64")]);
  const shows = (text: string) =>
    spellings.some((secret) => (secret.length < TELLING_IN_KEY ? text === secret : text.includes(secret)));
  const found: Pointer[] = [];
  walk(manifest, (value, pointer) => {
    const [key] = isObject(value) ? keysOnlyIn(value, valueAt(without, pointer)) : [];
    const isDoubtful = isContainer(value) ? key !== undefined && canHideKey(manifest, pointer, key) : shows(`${value}`);
    if (isDoubtful) found.push([...pointer]);
  });
  return found;
}

/** The maps and lists that are made from the keys of a secret map, as `probe` shows by holding the dummy key. */
export function secretCollections(manifest: KubeDocument, probe: KubeDocument | undefined): Pointer[] {
  const found: Pointer[] = [];
  const isDummy = (text: unknown) => typeof text === "string" && text.toLowerCase().includes(DUMMY_KEY);
  walk(probe, (value, pointer) => {
    const inList = Array.isArray(value) && value.some((item) => isDummy(isObject(item) ? item.name : item));
    const inMap = isObject(value) && Object.keys(value).some(isDummy);
    if ((inList || inMap) && valueAt(manifest, pointer) !== undefined) found.push([...pointer]);
  });
  return found;
}

export function refuseSecretKeysInNames(probes: readonly KubeDocument[]): void {
  const named = probes.find(({ metadata }) => `${metadata.namespace}/${metadata.name}`.includes(DUMMY_KEY));
  if (named) throw secretInName(named.kind);
}

const lettersOf = (text: string) => text.toLowerCase().replace(/[^a-z0-9]/g, "");
/** As many characters in a row as give a secret away. */
const TELLING = 4;

/** With no dummy to compare with, a shorter secret is too likely to be part of a field's name. */
const TELLING_IN_KEY = 8;

/** Whether a text shows a secret, in whatever case and cut to whatever length. A hash of one shows nothing. */
function showsSecret(text: string, withDummies: string | undefined, secrets: readonly string[]): boolean {
  const letters = lettersOf(text);
  const pieces = Array.from(letters, (_, start) => letters.slice(start, start + TELLING));
  const dummyLetters = withDummies === undefined ? letters : lettersOf(withDummies);
  const changed = pieces.filter((piece) => piece.length === TELLING && !dummyLetters.includes(piece));
  const shortest = withDummies === undefined ? TELLING : 1;
  return secrets
    .flatMap((secret) => [secret, Buffer.from(secret).toString("base64")])
    .map(lettersOf)
    .some(
      (secret) =>
        (secret.length >= shortest && letters.includes(secret)) || changed.some((piece) => secret.includes(piece)),
    );
}

export function refuseSecretInName(
  manifest: KubeDocument,
  dummy: KubeDocument | undefined,
  secrets: readonly string[],
): void {
  for (const part of ["name", "namespace"] as const) {
    const [name, dummyName] = [manifest.metadata[part], dummy?.metadata[part]];
    if (name && name !== dummyName && showsSecret(name, dummyName, secrets)) throw secretInName(manifest.kind);
  }
}

/** Refuses a key that shows a secret, in a map whose keys a plan does not hide. `marked` are the secret fields. */
export function refuseSecretInKeys(
  manifest: KubeDocument,
  dummy: KubeDocument | undefined,
  marked: readonly Pointer[],
  secrets: readonly string[],
): void {
  if (marked.length === 0) return;
  const telling = dummy ? secrets : secrets.filter(({ length }) => length >= TELLING_IN_KEY);
  walk(new Redactor(manifest, secretPaths(manifest, marked)).value([], manifest), (map, pointer) => {
    const other = valueAt(dummy, pointer);
    const inItsPlace = keysOnlyIn(other, map).join(" ") || undefined;
    // A field that is merely missing there is one that a secret turns on.
    if (dummy && !inItsPlace) return;
    if (!keysOnlyIn(map, other).some((key) => showsSecret(key, inItsPlace, telling))) return;
    throw new UserError(
      `The chart uses a secret value as a key under ${pointer.join(".")} of ${describeRef(refOf(manifest))}, and those keys are shown in plans. Pass that value in plain.`,
    );
  });
}

const WORD = /[\p{L}\p{N}]+/gu;
/** How Helm begins the message that a chart gave to `fail` or `required`. */
const CHARTS_MESSAGE = /(execution error at \([^)]*\): )([^]*?)(?=\s*Use --debug flag|$)/;

/** A chart may put a secret into its own message in any encoding, so only words known to be public stay there. */
export function maskChartsMessage(message: string, publicText: string): string {
  const known = new Set(`${publicText} ${SECRET}`.match(WORD));
  const maskWord = (word: string) => (known.has(word) ? word : SECRET);
  return message.replace(CHARTS_MESSAGE, (_, start: string, text: string) => start + text.replace(WORD, maskWord));
}
