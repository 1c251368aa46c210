import fc from "fast-check";
import { contentTimesAfter, contentWritten } from "../../../core/kinds/content-times";
import { configMap } from "../../support/manifests";

const KEYS = ["a", "b", "c"];
const data = fc.dictionary(fc.constantFrom(...KEYS), fc.constantFrom("1", "2"), { noNullPrototype: true });

function applied(values, time) {
  const fieldsV1 = { "f:data": Object.fromEntries(Object.keys(values).map((key) => [`f:${key}`, {}])) };
  const managedFields = [{ manager: "kubesteady", time: new Date(time).toISOString(), fieldsV1 }];
  return configMap("settings", values, { creationTimestamp: new Date(1000).toISOString(), managedFields });
}

test("after any series of writes, each key has the time of its last change", () => {
  const property = fc.property(data, fc.array(data, { maxLength: 6 }), (first, writes) => {
    let [live, recorded] = [applied(first, 1000), undefined];
    const changedAt = Object.fromEntries(KEYS.map((key) => [key, 1000]));
    for (const [index, values] of writes.entries()) {
      const time = (index + 2) * 1000;
      for (const key of KEYS.filter((one) => values[one] !== live.data[one])) changedAt[key] = time;
      const after = applied(values, time);
      [live, recorded] = [after, contentTimesAfter({ before: live, after }, recorded)];
    }
    const written = contentWritten(live, recorded);
    for (const key of Object.keys(live.data)) expect(written.of(key)).toBe(changedAt[key]);
    expect(written.any).toBe(Math.max(...Object.values(changedAt)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a write that the state does not know of counts as a change", () => {
  const [before, after] = [applied({ a: "1" }, 1000), applied({ a: "1" }, 2000)];
  expect(contentWritten(applied({ a: "2" }, 3000), contentTimesAfter({ before, after })).of("a")).toBe(3000);
});

test("the last change can leave out the keys that a container never sees", () => {
  const [before, after] = [applied({ a: "1", b: "1" }, 1000), applied({ a: "2", b: "1" }, 2000)];
  const written = contentWritten(after, contentTimesAfter({ before, after }));
  expect([written.anyBut(["a"]), written.anyBut(["b"]), written.anyBut([])]).toEqual([1000, 2000, 2000]);
});
