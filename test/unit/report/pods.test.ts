import { renderMarkdown } from "../../../core/report/markdown";
import { renderText } from "../../../core/report/text";
import { change, deployment, unapproved, report } from "../../support/reports";

const scaled = (replicas, more = {}) => deployment("web", { changes: [change("spec.replicas", 3, replicas)], ...more });

test("the verdict, the table and the heading say that a scale to 0 stops pods", () => {
  const plan = report([scaled(0)]);
  expect(renderText(plan)).toContain("shop/dev: Up stops the pods of Deployment prod/web.");
  expect(renderText(plan)).toContain("(pods will stop: scaled to 0)");
  expect(renderMarkdown(plan)).toMatch(/^### ⚠️.*\*\*pods stop\*\*/s);
});

test.each([scaled(1), scaled(0, { held: true, action: "none" })])("pods that go on running do not stop: %#", (plan) => {
  expect(renderText(report([plan]))).not.toContain("stop");
  expect(unapproved([], [plan])).toEqual([]);
});

test("a scale to 0 needs an approved plan that has it", () => {
  expect(unapproved([scaled(1, { rollout: true })], [scaled(0)])).toEqual([expect.stringContaining("would stop")]);
  expect(unapproved([scaled(0)], [scaled(0)])).toEqual([]);
});
