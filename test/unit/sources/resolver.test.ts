import { Resolver } from "../../../sdk/resolver";

const resolve = (input) => new Resolver().resolve(input, "objects");
const doubled = (times, wrap) => Array.from({ length: times }).reduce((inner) => wrap(inner), { leaf: "x" });

test.each([
  ["lists", () => doubled(60, (inner) => [inner, inner])],
  ["maps", () => doubled(60, (inner) => ({ a: inner, b: inner }))],
  ["promises", () => doubled(60, (inner) => Promise.resolve({ a: inner, b: inner }))],
  ["a long text", () => Array(5000).fill({ text: "x".repeat(2 ** 20) })],
])("shared references that would expand without end are refused: %s", async (_what, make) => {
  await expect(resolve(make())).rejects.toThrow(/^objects.* uses the same objects in so many places/);
});

test("an object that many others share is copied into each", async () => {
  const labels = { app: "web" };
  const { value } = await resolve(Array.from({ length: 10_000 }, () => ({ labels })));
  expect(value).toEqual(Array(10_000).fill({ labels }));
  expect(value[0].labels).not.toBe(value[1].labels);
});
