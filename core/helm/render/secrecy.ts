// Which fields of a rendered object are secret.
import { UserError } from "../../model/errors";
import { isObject, valueAt, walk } from "../../model/json";
import type { Pointer } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import { changedLeaves, isIdentity } from "../../model/leaves";
import { SECRET } from "../../secrets/redact";
import { DUMMY_KEY } from "./dummy-secrets";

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

/** Refuses a name that shows a secret, in whatever case and cut to whatever length. A hash of one shows nothing. */
export function refuseSecretInName(
  manifest: KubeDocument,
  dummy: KubeDocument | undefined,
  secrets: readonly string[],
): void {
  for (const part of ["name", "namespace"] as const) {
    if (manifest.metadata[part] === dummy?.metadata[part]) continue;
    const [name, dummyName] = [manifest, dummy].map((object) => lettersOf(object?.metadata[part] ?? "")) as [
      string,
      string,
    ];
    const pieces = Array.from(name, (_, start) => name.slice(start, start + TELLING));
    const changed = pieces.filter((piece) => dummy && piece.length === TELLING && !dummyName.includes(piece));
    const shows = (secret: string) =>
      (secret.length >= (dummy ? 1 : TELLING) && name.includes(secret)) ||
      changed.some((piece) => secret.includes(piece));
    const spellings = secrets.flatMap((secret) => [secret, Buffer.from(secret).toString("base64")]);
    if (spellings.map(lettersOf).some(shows)) throw secretInName(manifest.kind);
  }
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
