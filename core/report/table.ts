import { describeRef } from "../model/object";
import { hasDrift } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { plural } from "./report";
import type { Report } from "./report";
import type { Budget } from "./markup";
import { code } from "./markup";

const ACTIONS: Record<string, string> = { delete: "🗑️ **delete**", replace: "♻️ **replace**" };

function row(plan: ObjectPlan, drift: boolean): string {
  const authors = [...plan.changes, ...plan.kept.filter(({ reason }) => reason === "undeclared")].flatMap(
    ({ manager }) => manager ?? [],
  );
  const undeclared = plan.kept.filter(({ reason }) => reason === "undeclared").length;
  const notes = [
    plan.changes.length > 0 && plural(plan.changes.length, "change"),
    plan.missing ? "missing from the cluster" : hasDrift(plan) && "drift",
    undeclared > 0 && `${undeclared} undeclared`,
    authors.length > 0 && `written by ${[...new Set(authors)].slice(0, 3).map(code).join(", ")}`,
    plan.held && "on hold",
    plan.notes && "warning",
    plan.unverified && "not checked by the server",
  ].filter(Boolean);
  const object = code(describeRef(plan));
  if (drift) return `| ${object} | ${notes.join(", ")} |`;
  const causes = plan.reloadedBy
    ? [`Reloader, for ${plan.reloadedBy.slice(0, 2).map(code).join(", ")}`]
    : plan.changes
        .filter(({ rollout }) => rollout)
        .map(({ path }) => code(path.replace(/^spec\.template\.(spec\.|metadata\.)?/, "")));
  const because =
    causes.length > 0
      ? `: ${causes.slice(0, 2).join(", ")}${causes.length > 2 ? ` and ${causes.length - 2} more` : ""}`
      : "";
  const pods = plan.rollout === false ? "" : `🔄 **${plan.rollout === true ? "roll" : "may roll"}**${because}`;
  return `| ${ACTIONS[plan.action] ?? plan.action} | ${object} | ${pods} | ${notes.join(", ")} |`;
}

export function table(report: Report, plans: ObjectPlan[], budget: Budget): string[] {
  const drift = report.command === "drift";
  const other = report.other.map(({ op, urn }) => ({
    action: op,
    text: `| ${ACTIONS[op] ?? op} | ${code(urn.split("::").slice(2).join("::").replace(/^.*\$/, ""))} | | another provider |`,
  }));
  const all = [...plans.map((plan) => ({ action: plan.action, text: row(plan, drift) })), ...other];
  const rows = [
    ...["delete", "replace"].flatMap((grave) => all.filter(({ action }) => action === grave)),
    ...all.filter(({ action }) => !(action in ACTIONS)),
  ];
  if (rows.length === 0) return [];
  const head = drift
    ? ["| Object | Findings |", "|---|---|"]
    : ["| Action | Object | Pods | Notes |", "|---|---|---|---|"];
  return [
    [
      ...head,
      ...budget.take(
        rows.map(({ text }) => text),
        budget.left * 0.7,
        "table row",
      ),
    ].join("\n"),
  ];
}
