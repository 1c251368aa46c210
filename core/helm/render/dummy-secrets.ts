// Stand-ins for secrets. Whatever changes in a render along with them is made from them, however the chart encodes it.
import { COPY_ANNOTATIONS } from "../../kinds/kinds";
import { isObject, setAt, valueAt, walk } from "../../model/json";
import type { Json, JsonObject, Pointer } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import { leavesOf } from "../../model/leaves";

/** A certificate authority that signs nothing real, in PEM. A chart that parses a certificate or a key gets these. */
export interface DummyAuthority {
  readonly certificate: string;
  readonly key: string;
}

const PEM = /(-----BEGIN (?:CERTIFICATE|[A-Z ]*PRIVATE KEY)-----[^-]*-----END [A-Z ]+-----)/;
const fromBase64 = (text: string) => Buffer.from(text, "base64").toString("latin1");
const toBase64 = (text: string) => Buffer.from(text, "latin1").toString("base64");

export const holdsPem = (text: string) => PEM.test(text) || PEM.test(fromBase64(text));

function otherCharacters(text: string): string {
  return text.replace(/[^]/g, (char) => {
    if (/\d/.test(char)) return char === "1" ? "2" : "1";
    return /a/i.test(char) ? "b" : "a";
  });
}

function dummyText(text: string, authority?: DummyAuthority): string {
  if (!authority || !holdsPem(text)) return otherCharacters(text);
  if (!PEM.test(text)) return toBase64(dummyText(fromBase64(text), authority));
  const replace = (piece: string) => {
    if (!PEM.test(piece)) return piece.replace(/\S+/g, otherCharacters);
    return piece.includes("PRIVATE KEY") ? authority.key : authority.certificate;
  };
  return text.split(PEM).map(replace).join("");
}

/** Of the same type and length, so that it passes the chart's checks. */
function dummyFor(value: Json, authority?: DummyAuthority): Json {
  if (typeof value === "number") return value + 1;
  return typeof value === "string" ? dummyText(value, authority) : !value;
}

export function withDummyValues(
  values: JsonObject,
  secrets: readonly Pointer[],
  authority?: DummyAuthority,
): JsonObject {
  const copy = structuredClone(values);
  for (const secret of secrets) {
    for (const { pointer, value } of leavesOf(valueAt(values, secret))) {
      if (value !== null) setAt(copy, [...secret, ...pointer], dummyFor(value, authority));
    }
  }
  return copy;
}

/** For a chart that refuses the dummies. Null also removes the chart's default, which the secret might equal. */
export function withoutSecretValues(values: JsonObject, secrets: readonly Pointer[]): JsonObject {
  const copy = structuredClone(values);
  const pointers = secrets.flatMap((secret) =>
    secret.length > 0 ? [secret] : Object.keys(values).map((key) => [key]),
  );
  for (const pointer of pointers) if (valueAt(copy, pointer) !== undefined) setAt(copy, pointer, null);
  return copy;
}

export function withDummyData(secret: KubeDocument, authority?: DummyAuthority): KubeDocument {
  const data = Object.entries(isObject(secret.data) ? secret.data : {}).map(([key, encoded]) => [
    key,
    toBase64(dummyText(fromBase64(`${encoded}`), authority)),
  ]);
  const annotations = Object.entries(secret.metadata.annotations ?? {}).map(([key, value]) => [
    key,
    COPY_ANNOTATIONS.includes(key) ? "{}" : value,
  ]);
  const metadata = { ...secret.metadata, annotations: Object.fromEntries(annotations) as Record<string, string> };
  return { ...secret, metadata, data: Object.fromEntries(data) as JsonObject };
}

/** Where this key turns up, the keys of a secret map do too. */
export const DUMMY_KEY = "kubesteadydummy";

/** The values with one more key in each secret map. Undefined if no map is secret. */
export function withDummyKeys(values: JsonObject, secrets: readonly Pointer[]): JsonObject | undefined {
  const copy = structuredClone(values);
  const maps: JsonObject[] = [];
  for (const secret of secrets) walk(valueAt(copy, secret), (value) => void (isObject(value) && maps.push(value)));
  for (const map of maps) map[DUMMY_KEY] = Object.values(map)[0] ?? "";
  return maps.length > 0 ? copy : undefined;
}
