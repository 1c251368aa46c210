import fc from "fast-check";
import { interleave } from "../../../core/merge/lists";

const holds = (...arbitraries) => fc.assert(fc.property(...arbitraries), { seed: 1, numRuns: 500 });

test("interleaving keeps the order of the declared items and of the others", () => {
  const ids = fc.shuffledSubarray([..."abcdef"]);
  holds(ids, ids, (declared, live) => {
    const result = interleave(declared, live);
    expect(result.filter((id) => declared.includes(id))).toEqual(declared);
    expect(result.filter((id) => !declared.includes(id))).toEqual(live.filter((id) => !declared.includes(id)));
  });
});
