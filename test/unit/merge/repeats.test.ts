import fc from "fast-check";
import { environmentOf, findRepeats } from "../../../core/merge/repeats";
import { envOf } from "../../support/manifests";

const pick = (...values) => fc.constantFrom(...values);

const holds = (...arbitraries) => fc.assert(fc.property(...arbitraries), { seed: 1, numRuns: 500 });

test("folding repeated env entries keeps the environment, whatever the container inherits", () => {
  const entry = fc.tuple(pick("A", "B", "C"), pick("1", "2", "$(A)", "$(B)x", "$$(A)")).map((pair) => pair.join("="));
  holds(fc.array(entry, { maxLength: 6 }), fc.subarray(["A=outer", "B=outer"]), (pairs, outer) => {
    const { folded = envOf(...pairs) } = findRepeats(["env"], envOf(...pairs)) ?? {};
    expect(environmentOf([...envOf(...outer), ...folded])).toEqual(environmentOf(envOf(...outer, ...pairs)));
  });
});

test("an optional source does not shadow the value before it", () => {
  const from = (optional) => [
    ...envOf("A=fallback"),
    { name: "A", valueFrom: { secretKeyRef: { name: "s", key: "k", optional } } },
  ];
  expect([findRepeats(["env"], from(true)).folded, findRepeats(["env"], from(false)).folded]).toEqual([
    undefined,
    [from(false)[1]],
  ]);
});
