import { renderLines, statusLines } from "../../../core/report";

const object = (kind, index, more = {}) => ({
  apiVersion: "v1",
  kind,
  namespace: "shop",
  name: `app-${index}`,
  health: "healthy",
  ...more,
});
const workload = (index, more = {}) =>
  object("Deployment", index, { pods: { ready: 1, wanted: 1 }, images: ["nginx:1"], ...more });
const broken = (index) =>
  workload(index, { health: "unhealthy", reason: "0 of 1 pods are available", causes: ["it has no node"] });
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const linesOf = (resources, full = false) =>
  renderLines(statusLines({ project: "p", stack: "s", resources }, full))
    .trimEnd()
    .split("\n");

const OBJECTS = [...many(750, (index) => object("ConfigMap", index)), ...many(249, workload), broken(999)];

test.each([
  ["one resource", [{ name: "all", charts: [], objects: OBJECTS }]],
  ["a resource each", OBJECTS.map((one, index) => ({ name: `r${index}`, charts: [], objects: [one] }))],
])("1,000 objects in %s lead with what needs attention, and fit a screen or two", (_name, resources) => {
  const lines = linesOf(resources);
  expect(lines.slice(0, 2)).toEqual([
    "! Deployment shop/app-999 is unhealthy: 0 of 1 pods are available",
    "    | it has no node",
  ]);
  expect(lines[4]).toMatch(/! unhealthy +Deployment shop\/app-999/);
  expect(lines.length).toBeLessThan(80);
  expect(lines.at(-1)).toBe("p/s: 1000 objects: 1 unhealthy and 999 healthy.");
  expect(linesOf(resources, true).filter((text) => text.includes("= healthy"))).toHaveLength(999);
});

test("many unhealthy objects do not hide a hold, and an object that is also patched counts once", () => {
  const objects = [...many(200, broken), workload(999, { hold: "\n::error::x" })];
  const lines = linesOf([
    { name: "all", charts: [], objects },
    { name: "edit", patch: true, charts: [], objects: [broken(0)] },
  ]);
  expect(lines).toContain("* and 185 more unhealthy, which --full lists");
  expect(lines.filter((text) => text.includes("::error"))).toEqual([
    expect.stringMatching(/^! Deployment shop\/app-999 is on hold/),
  ]);
  expect(lines.at(-1)).toBe("p/s: 201 objects: 200 unhealthy and 1 healthy; 1 on hold.");
});
