import fc from "fast-check";
import { parseQuantity } from "../../../core/kinds/quantity";

const holds = (...arbitraries) => fc.assert(fc.property(...arbitraries), { seed: 1, numRuns: 500 });

test("quantities are equal across their spellings", () => {
  holds(fc.nat(10_000), (n) => {
    expect([`${n * 1000}m`, `${n}.0`, `${n / 1000}k`, `${n}e0`].map(parseQuantity)).toEqual(
      Array(4).fill(parseQuantity(n)),
    );
    expect(parseQuantity(`${n}Gi`)).toBe(parseQuantity(`${n * 1024}Mi`));
    expect(parseQuantity(`${n + 1}M`)).not.toBe(parseQuantity(`${n + 1}Mi`));
  });
  expect(["", "m", "1x", "1 Gi", true].map(parseQuantity)).toEqual(Array(5).fill(undefined));
});
