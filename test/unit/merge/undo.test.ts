import fc from "fast-check";
import { undo } from "../../../core/merge/undo";
import { web } from "../../support/manifests";

const NAMES = ["a", "b", "c", "d"];
const value = fc.constantFrom(undefined, "1", "2", "3");
const values = fc.record(Object.fromEntries(NAMES.map((name) => [name, value])));
const version = fc.record({ image: fc.constantFrom("v1", "v2", "v3"), env: values, annotations: values });

function objectOf({ image, env, annotations }) {
  const present = (map) => Object.entries(map).filter(([, text]) => text !== undefined);
  const [variables, stamps] = [present(env).map(([name, value]) => ({ name, value })), present(annotations)];
  const template = { image, env: variables.length > 0 ? variables : undefined };
  return JSON.parse(
    JSON.stringify(web({ ...template, annotations: stamps.length > 0 ? Object.fromEntries(stamps) : undefined })),
  );
}
function versionOf({ spec: { template } }) {
  const [{ image, env = [] }] = template.spec.containers;
  return {
    image,
    env: Object.fromEntries(env.map(({ name, value }) => [name, value])),
    annotations: template.metadata.annotations ?? {},
  };
}
const check = (predicate) => fc.assert(fc.property(version, version, version, predicate), { seed: 1, numRuns: 500 });

test("with no other writer, the object is exactly what it was", () => {
  check((before, written) => {
    expect(undo(objectOf(before), objectOf(written), objectOf(written))).toEqual({
      object: objectOf(before),
      contested: false,
    });
  });
});

test("each value is the old one where the write's still stands, and else stays", () => {
  check((before, written, now) => {
    const result = versionOf(undo(objectOf(before), objectOf(written), objectOf(now)).object);
    const expected = (read) => (read(now) === read(written) ? read(before) : read(now));
    expect(result.image).toBe(expected(({ image }) => image));
    for (const name of NAMES) {
      expect(result.annotations[name]).toBe(expected(({ annotations }) => annotations[name]));
      // A list item that the write added goes whole.
      const isAdded = before.env[name] === undefined && written.env[name] !== undefined;
      expect(result.env[name]).toBe(isAdded ? undefined : expected(({ env }) => env[name]));
    }
  });
});
