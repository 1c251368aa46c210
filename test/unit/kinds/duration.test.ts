import fc from "fast-check";
import { parseDuration } from "../../../core/kinds/duration";

test("seconds mean the same in hours, minutes and seconds", () => {
  const property = fc.property(fc.nat(10_000_000), (total) => {
    const asGoWritesIt = `${Math.floor(total / 3600)}h${Math.floor(total / 60) % 60}m${total % 60}s`;
    expect([parseDuration(`${total}s`), parseDuration(asGoWritesIt)]).toEqual([total * 1e9, total * 1e9]);
  });
  fc.assert(property, { seed: 1 });
});

test.each(["", "10", "1d", "h", "1h 30m", "2Gi", 5])("%j is no duration", (text) =>
  expect(parseDuration(text)).toBeUndefined(),
);
