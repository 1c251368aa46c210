import fc from "fast-check";
import { renderMarkdown } from "../../../core/report/markdown";
import { renderDiagnostics, renderText } from "../../../core/report/text";
import { splitShared } from "../../../core/report/shared";
import { change, crd, deployment, object, report, times } from "../../support/reports";

const label = change("metadata.labels.chart", "app-1.0", "app-2.0");
const occurrences = (text, part) => text.split(part).length - 1;
const longDiff = (name) => [
  change("data.file", "", times(150, (line) => `${name} line ${line} ${"x".repeat(60)}`).join("\n")),
];

describe("what many objects share", () => {
  const plans = [
    ...times(40, (index) => object(`c${index}`, { changes: [label], unverified: "no permission" })),
    deployment("web", { rollout: true, changes: [label, change("spec.template.x", 1, 2, { rollout: true })] }),
  ];

  test("stands once, with their count, and each object keeps what is its own", () => {
    for (const text of [renderText(report(plans)), renderMarkdown(report(plans)), renderDiagnostics(plans)]) {
      expect([occurrences(text, "app-2.0"), occurrences(text, "no permission")]).toEqual([1, 1]);
      expect(text).toMatch(/prod\/web[^]*spec\.template\.x/);
      expect(text).toContain("same in 41 objects: 40 ConfigMap and 1 Deployment");
      expect(text.split("\n").length).toBeLessThan(60);
    }
  });

  test("is printed for each object with --full", () => {
    expect(occurrences(renderText(report(plans), { full: true }), "app-2.0")).toBe(41);
  });

  test("keeps who wrote it, and when", () => {
    const edit = (index) => ({ ...label, cause: "drift", manager: "kubectl-label", time: `10:0${index}` });
    const drifted = report(
      times(5, (index) => object(`c${index}`, { changes: [edit(index)] })),
      { command: "drift" },
    );
    expect(renderText(drifted)).toContain("drift by kubectl-label at 10:00 to 10:04");
  });

  test("is split off without a change being lost or given to another object", () => {
    const pool = times(5, (index) => change(`data.k${index % 3}`, "old", `${index}`));
    const sorted = (changes) => changes.map((one) => JSON.stringify(one)).sort();
    const property = fc.property(fc.array(fc.subarray(pool), { maxLength: 12 }), (lists) => {
      const all = lists.map((changes, index) => object(`c${index}`, { changes }));
      const { shared, own } = splitShared(all);
      for (const plan of all) {
        const common = shared.filter(({ members }) => members.includes(plan)).flatMap(({ details }) => details.changes);
        expect(sorted([...own.get(plan).changes, ...common])).toEqual(sorted(plan.changes));
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("a plan that is too long", () => {
  const role = object("admin", { apiVersion: "rbac.authorization.k8s.io/v1", kind: "Role", changes: longDiff("role") });
  const vital = [
    role,
    deployment("web", { changes: longDiff("workload") }),
    object("zzz", { action: "delete", notes: ["gone"] }),
  ];
  const routine = times(30, (index) => object(`a${index}`, { changes: longDiff(`config${index}`) }));
  const definitions = times(200, (index) =>
    crd(`a${index}`, { changes: [change("spec.names.x", 1, `definition ${index} ${"x".repeat(300)}`)] }),
  );

  test("loses CRDs first in a comment, and workloads, RBAC and deletes last", () => {
    const text = renderMarkdown(report([...definitions, ...routine, ...vital]));
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_000);
    for (const kept of ["role line 149", "workload line 149", "warning: gone", "config9 line 0"])
      expect(text).toContain(kept);
    expect(occurrences(text, "definition ")).toBeLessThan(25);
    expect(text).toMatch(/Cut to fit: .*--full/);
  });

  test("gives routine objects of one kind one row of the table, and keeps a few short CRD summaries", () => {
    const text = renderMarkdown(report([...definitions.slice(0, 2), ...routine, ...vital]));
    expect(text.match(/^\| (update|.*delete)/gm)).toHaveLength(6);
    expect(text).toMatch(/30 × <code>ConfigMap[^]*definition 1 [^]*Cut to fit/);
  });

  test("keeps workloads, RBAC and small diffs whole as text, and says how to see the rest", () => {
    const plan = report([...routine, ...vital, object("small", { changes: [change("data.a", "1", "tiny")] })]);
    const text = renderText(plan);
    expect(text).toMatch(/workload line 149[^]*role line 149[^]*a0 .*151 lines not shown[^]*tiny[^]*--full/);
    expect(renderText(plan, { full: true })).toContain("config29 line 149");
  });
});
