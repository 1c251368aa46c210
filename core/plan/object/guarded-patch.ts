// A controller that writes status many times a second outdates an object's version before any write can arrive.
// A JSON patch needs no version: the server tests the parts that we change, and changes them, in one step.
import { stripServerFields } from "../../merge/normalize";
import { equal, field, isContainer, keysOf } from "../../model/json";
import type { Json, JsonObject } from "../../model/json";
import { HOLD_ANNOTATION } from "../../model/marks";
import type { KubeDocument } from "../../model/object";

const pointer = (keys: string[]) => keys.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");

/** The server takes a test for null as a test that the field is absent. */
const test = (keys: string[], value: Json | undefined): JsonObject => ({
  op: "test",
  path: pointer(keys),
  value: value ?? null,
});

function hasNullItem(value: Json | undefined): boolean {
  if (Array.isArray(value) && value.includes(null)) return true;
  return isContainer(value) && Object.values(value).some(hasNullItem);
}

function testAndSet(keys: string[], before: Json | undefined, after: Json | undefined): JsonObject[] {
  if (equal(before, after)) return [];
  const path = pointer(keys);
  return [test(keys, before), after === undefined ? { op: "remove", path } : { op: "add", path, value: after }];
}

/** The JSON patch that turns `live` into `expected`, which has our marks and none of the server's fields. */
export function guardedPatch(live: KubeDocument, expected: KubeDocument): JsonObject[] {
  const before = stripServerFields(live);
  const patch = [test(["metadata", "uid"], live.metadata.uid)];
  const { annotations } = live.metadata;
  if (annotations) patch.push(test(["metadata", "annotations", HOLD_ANNOTATION], annotations[HOLD_ANNOTATION]));

  for (const key of keysOf(before, expected)) {
    if (key !== "metadata") patch.push(...testAndSet([key], field(live, key), field(expected, key)));
  }
  for (const name of keysOf(before.metadata, expected.metadata)) {
    const [found, wanted] = [field(live.metadata, name), field(expected.metadata, name)];
    if (!found || (name !== "labels" && name !== "annotations")) {
      patch.push(...testAndSet(["metadata", name], found, wanted));
      continue;
    }
    // Key by key, since the busy controller may be stamping a key of its own.
    for (const key of keysOf(field(before.metadata, name), wanted)) {
      patch.push(...testAndSet(["metadata", name, key], field(found, key), field(wanted, key)));
    }
  }
  // The server crashes on a test of a list that holds a null. Only a custom resource has one, and its generation
  // counts every change outside metadata and status.
  const byGeneration = test(["metadata", "generation"], live.metadata.generation);
  return patch.map((step) => (step.op === "test" && hasNullItem(step.value) ? byGeneration : step));
}
