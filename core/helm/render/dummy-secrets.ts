// Stand-ins for secrets. Whatever changes in a render along with them is made from them, however the chart encodes it.
import { COPY_ANNOTATIONS } from "../../kinds/kinds";
import { isObject, setAt, valueAt, walk } from "../../model/json";
import type { Json, JsonObject, Pointer } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import { leavesOf } from "../../model/leaves";

/** Of the same type and length, so that it passes the chart's checks. */
function dummyFor(value: Json): Json {
  if (typeof value === "number") return value + 1;
  if (typeof value !== "string") return !value;
  return value.replace(/[^]/g, (char) => {
    if (/\d/.test(char)) return char === "1" ? "2" : "1";
    return /a/i.test(char) ? "b" : "a";
  });
}

export function withDummyValues(values: JsonObject, secrets: readonly Pointer[]): JsonObject {
  const copy = structuredClone(values);
  for (const secret of secrets) {
    for (const { pointer, value } of leavesOf(valueAt(values, secret))) {
      if (value !== null) setAt(copy, [...secret, ...pointer], dummyFor(value));
    }
  }
  return copy;
}

export function withDummyData(secret: KubeDocument): KubeDocument {
  const data = Object.entries(isObject(secret.data) ? secret.data : {}).map(([key, encoded]) => {
    const dummy = dummyFor(Buffer.from(`${encoded}`, "base64").toString("latin1")) as string;
    return [key, Buffer.from(dummy).toString("base64")];
  });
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
