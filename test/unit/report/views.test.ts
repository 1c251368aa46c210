import fc from "fast-check";
import { marked } from "marked";
import { GATES } from "../../../core/report/report";
import { renderMarkdown } from "../../../core/report/markdown";
import { renderText, usesColour } from "../../../core/report/text";
import { change, changing, crd, object, report, times } from "../../support/reports";

/** The rendered HTML outside code, where text could turn into markup or a mention. */
const outsideCode = (markdown) => marked.parse(markdown).replace(/<code[^>]*>[^<]*<\/code>/g, "<code/>");

describe("views", () => {
  test("drift and undeclared are separate gates", () => {
    const removal = report([changing("a", undefined, { cause: "drift", undeclared: true })]);
    const edit = report([changing("a", "1", { cause: "drift" })]);
    expect([removal, edit].map((plan) => [GATES.drift(plan), GATES.undeclared(plan)])).toEqual([
      [0, 1],
      [1, 0],
    ]);
  });

  test("colour is for a terminal without NO_COLOR, and a value cannot bring its own", () => {
    expect([
      usesColour({ isTTY: true }, {}),
      usesColour({}, {}),
      usesColour({ isTTY: true }, { NO_COLOR: "1" }),
    ]).toEqual([true, false, false]);
    expect(renderText(report(), { colour: true })).toContain("\u001b[33m");
    const text = renderText(report([changing("a", "one\n\u001b[31m\n::error::two")]));
    expect(text).not.toContain("\u001b");
    expect(text).not.toMatch(/^\s*::/m);
  });

  test("a change at the end of a long value is what is shown of it", () => {
    const long = "x".repeat(5000);
    expect(renderText(report([changing("a", `${long}new`, { before: `${long}old` })]))).toMatch(/xold" -> …x+new"/);
  });

  test.each([
    ["many objects", Array.from({ length: 2000 }, (_, i) => changing(`a${i}`, `${i}${"é".repeat(100)}`))],
    [
      "a few huge diffs",
      Array.from({ length: 5 }, (_, i) => changing(`a${i}`, `${i}${"`".repeat(300)}\n`.repeat(150))),
    ],
  ])("a plan of %s whose only delete comes last", (_what, objects) => {
    const text = renderMarkdown(report([...objects, object("zzz", { action: "delete" })]), { commit: "abc" });
    expect(text.length).toBeLessThan(65_200);
    expect(text).toMatch(/^### .*deletes .*prod\/zzz[^]*?\|---\|\n\| .*delete.*prod\/zzz/);
    expect(outsideCode(text)).toMatch(/Cut to fit: .*diffs.*\n.*<sub>kubesteady/);
    expect(text.match(/<details>/g)).toHaveLength(outsideCode(text).match(/<\/details>/g).length);
  });

  test("thousands of changes are counted, and get the comment's room before what rules kept", () => {
    const changes = [
      ...times(3500, (i) => change(`data.edited-${i}`, "old", "new")),
      ...times(600, (i) => change(`data.added-${i}`, undefined, "new")),
      ...times(400, (i) => change(`data.removed-${i}`, "old", undefined)),
    ];
    const kept = times(1000, (i) => ({ path: `data.kept-${i}`, value: "x".repeat(40), reason: "rule", rule: "r" }));
    const plan = report([object("a", { changes }), object("b", { action: "none", kept })]);
    const comment = renderMarkdown(plan);
    for (const view of [comment, renderText(plan)]) expect(view).toContain("600 added, 400 removed, 3500 changed");
    expect(comment.match(/data\.edited-/g).length).toBeGreaterThan(1000);
    expect(comment.match(/data\.kept-/g).length).toBeLessThan(100);
  });

  test("whatever a name, a manager, a path, a value or an error holds stays text", () => {
    const hostile = fc
      .array(
        fc.constantFrom(
          "`",
          "```",
          "~~~",
          "</details>",
          "</code>",
          "|",
          "@name",
          "\n",
          "\r",
          "\n/close",
          "<img>",
          "*a*",
          "[a](b)",
          "\\",
          "&lt;",
          " ",
          "#1",
        ),
        { minLength: 1 },
      )
      .map((parts) => parts.join(""));
    const views = (text) => {
      const item = { path: text, manager: text };
      const plan = object(text, {
        rollout: true,
        notes: [text],
        changes: [{ ...item, before: "a\nb", after: text, cause: "drift", rollout: true }],
        kept: [{ ...item, value: text, reason: "rule", rule: text }],
      });
      return [
        report([plan], { stack: text, other: [{ op: "update", urn: `urn::a::b::${text}` }] }),
        report([], { error: text }),
      ].map((value) => outsideCode(renderMarkdown(value)));
    };
    fc.assert(
      fc.property(hostile, (text) => void expect(views(text)).toEqual(views("plain"))),
      { seed: 1, numRuns: 300 },
    );
  });

  test("env values and arguments that others wrote are hidden, and the program's are shown", () => {
    const app = "spec.template.spec.containers[name=app]";
    const theirs = { manager: "kubectl-set", time: "2026-01-02T03:04:05Z", foreign: true };
    const changes = [
      { path: `${app}.env[name=A].value`, before: "hunter2", after: "ours", cause: "drift", ...theirs },
      { path: `${app}.args`, before: ["--key=hunter2"], after: ["--ours"], cause: "program", ...theirs },
      { path: `${app}.env[name=B].value`, before: "was", after: "is", cause: "program" },
    ];
    const kept = [
      {
        path: "spec.template.spec.containers[name=side]",
        value: { name: "side", command: ["hunter2"], env: [{ name: "A", value: "hunter2" }] },
        reason: "rule",
        ...theirs,
      },
    ];
    const text = renderMarkdown(report([object("web", { changes, kept })]));
    expect(text).not.toContain("hunter2");
    expect(text).toMatch(/env\[name=A\].value +\(drift by kubectl-set at 2026[^]*"ours"[^]*"was"[^]*"is"/);
  });
});

test("what stops being managed leads the plan, however many routine edits there are", () => {
  const left = times(6, (index) => crd(`crd-${index}`, { action: "none", abandoned: true, notes: ["It is left."] }));
  const plan = report([...times(40, (index) => changing(`c-${index}`, "new")), ...left]);
  const markdown = renderMarkdown(plan);
  expect(markdown).toContain("up stops managing 6 objects and updates 40 other objects");
  const rows = markdown.split("\n").filter((text) => text.startsWith("| "));
  expect(rows.slice(1, 7)).toEqual(times(6, (index) => expect.stringMatching(`managing.*crd-${index}`)));
  expect(renderText(plan)).toMatch(/^- stop managing CustomResourceDefinition crd-0\n/);
});
