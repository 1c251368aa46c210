import { renderMarkdown } from "../../../core/report/markdown";
import { renderText } from "../../../core/report/text";
import { change, changing, object, report } from "../../support/reports";

const long = "x".repeat(450);

test.each([
  ["a text", (text) => text],
  ["a list item", (text) => ["first", text]],
  ["a value in a map", (text) => ({ key: text })],
  ["a line of a file", (text) => `first\n${text}\n`],
])("%s that is too long is cut around its difference", (_what, wrap) => {
  const plan = report([
    object("a", { changes: [change("spec.a", wrap(`${long} --auth=on`), wrap(`${long} --auth=off`))] }),
  ]);
  for (const view of [renderText(plan), renderMarkdown(plan)]) expect(view).toMatch(/…x+ --auth=on.*…x+ --auth=off/s);
});

test("invisible characters are spelled out, and an emoji is not", () => {
  const plan = report([changing("a", "a\u200b\ufeff\u00ad\u3164\u{e0041}b ⚠️")]);
  for (const view of [renderText(plan), renderMarkdown(plan)]) {
    expect(view).toContain("a\\u200b\\ufeff\\u00ad\\u3164\\u{e0041}b ⚠️");
  }
});
