import { describeRef } from "../model/object";
import { hasDrift, hasUndeclared } from "../model/plan";
import type { ObjectPlan } from "../model/plan";

/** The plan JSON. Fields may be added; none may change its meaning while `version` is 1. */
export interface Report {
  readonly version: 1;
  readonly command: "preview" | "drift";
  readonly project: string;
  readonly stack: string;
  /** Every object that has an action or something to tell, the gravest first. */
  readonly objects: ObjectPlan[];
  /** Steps of other providers. */
  readonly other: { readonly urn: string; readonly op: string }[];
  /** Steps of kubesteady's own resources, some of which change nothing but Pulumi's state. */
  readonly resources: { readonly urn: string; readonly op: string }[];
  /** The command failed, and `objects` is incomplete. */
  readonly error?: string;
}

function gravity(plan: ObjectPlan): number {
  const tests = [
    plan.action === "delete",
    plan.action === "replace",
    plan.rollout !== false,
    plan.held === true,
    hasDrift(plan),
    plan.action === "update",
    plan.action !== "none",
    hasUndeclared(plan),
  ];
  return [...tests, true].indexOf(true);
}

export function gravestFirst(plans: readonly ObjectPlan[]): ObjectPlan[] {
  return plans.toSorted((a, b) => gravity(a) - gravity(b) || (describeRef(a) < describeRef(b) ? -1 : 1));
}

const count = (report: Report, test: (plan: ObjectPlan) => boolean | undefined) => report.objects.filter(test).length;
const steps = (report: Report, action: string) =>
  count(report, (plan) => plan.action === action) + report.other.filter(({ op }) => op === action).length;

/** What `--fail-on` can name, and how often each occurs. */
export const GATES = {
  rollout: (report: Report) => count(report, (plan) => plan.rollout !== false),
  replace: (report: Report) => steps(report, "replace"),
  delete: (report: Report) => steps(report, "delete"),
  drift: (report: Report) => count(report, hasDrift),
  undeclared: (report: Report) => count(report, hasUndeclared),
};
export type Gate = keyof typeof GATES;

export function hasChanges(report: Report): boolean {
  if (report.command === "drift") return GATES.drift(report) + GATES.undeclared(report) > 0;
  return count(report, ({ action }) => action !== "none") + report.other.length + report.resources.length > 0;
}

export const plural = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/** One line: first whether anything is deleted or restarts, then the rest. */
export function verdict(report: Report): string {
  if (report.error !== undefined) return report.command === "drift" ? "The drift check failed." : "The preview failed.";
  const list = (parts: [number, (n: number) => string][]) =>
    parts
      .filter(([n]) => n > 0)
      .map(([n, words]) => words(n))
      .join(", ");
  const findings = list([
    [GATES.drift(report), (n) => `${n} drifted`],
    [GATES.undeclared(report), (n) => `${n} with undeclared values`],
    [count(report, ({ held }) => held), (n) => `${n} on hold`],
    [count(report, ({ unverified }) => unverified !== undefined), (n) => `${n} not checked by the server`],
  ]);
  const noted = findings && ` Objects: ${findings}.`;
  if (report.command === "drift") return `${hasChanges(report) ? "Drift found." : "No drift."}${noted}`;
  if (!hasChanges(report)) return `No changes.${noted}`;

  const grave = list([
    [GATES.delete(report), (n) => plural(n, "delete")],
    [GATES.replace(report), (n) => plural(n, "replacement")],
    [count(report, ({ rollout }) => rollout === true), (n) => plural(n, "rollout")],
    [count(report, ({ rollout }) => rollout === "unknown"), (n) => plural(n, "possible rollout")],
  ]);
  const routine = list(
    ["update", "create", "adopt", "import"].map((action) => [steps(report, action), (n) => `${n} to ${action}`]),
  );
  const rest = routine ? ` ${routine}.` : grave ? "" : " Only Pulumi's state changes.";
  return `${grave || "No restarts, no deletes"}.${rest}${noted}`;
}
