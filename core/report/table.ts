// The table at the top of a comment: one row for each object.
import { isCrd } from "../kinds/kinds";
import { groupBy } from "../model/group";
import { dig, objectsIn } from "../model/json";
import { hasDrift, hasUndeclared } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { summariseCrd } from "./crd";
import { nameOf } from "./lines";
import { code, prose } from "./markup";
import { describeMembers, Priority, priorityOf } from "./outline";
import type { Outline } from "./outline";
import { oldValuesText, restarterName, rollingChanges, takesPodsDown, whyPodsStop, whyUncertain } from "./pods";
import { otherSteps, shortUrn, stepMayRoll } from "./report";
import type { Report, ResourceStep } from "./report";
import { distinct, listed, plural } from "./words";

const GRAVE_ACTIONS: Record<string, string> = {
  delete: "🗑️&nbsp;**delete**",
  replace: "♻️&nbsp;**replace**",
  abandon: "📤&nbsp;**stop&nbsp;managing**",
};
/** In a table that is longer than this, routine objects of one kind share a row. */
const READABLE_ROWS = 25;
const FEWEST_IN_A_ROW = 3;
const MAX_NAMED = 2;

const someOf = (names: readonly string[]) => listed(names.map(code), MAX_NAMED);
const stacked = (...parts: string[]) => parts.filter(Boolean).join("<br>");
const row = (...cells: string[]) => `| ${cells.join(" | ")} |`;

/** The point of a new RoleBinding or ClusterRoleBinding. */
function grantOf({ manifest }: ObjectPlan): string | undefined {
  const role = dig(manifest, "roleRef", "name");
  const subjects = objectsIn(dig(manifest, "subjects")).map(({ kind, name }) => `${kind} ${name}`);
  return role && subjects.length > 0 ? `grants ${code(`${role}`)} to ${someOf(subjects)}` : undefined;
}

function notesCell(plan: ObjectPlan): string {
  const undeclared = plan.kept.filter(({ reason }) => reason === "undeclared");
  const authors = distinct([...plan.changes, ...undeclared].flatMap(({ manager }) => manager ?? []));
  const breaking = isCrd(plan) ? summariseCrd(plan.changes).breaking : [];
  const notes = [
    ...breaking.slice(0, MAX_NAMED).map((text) => `⚠️ ${code(text.replace(/: .*/s, ""))}`),
    plan.dependents?.length && `**deletes ${someOf(plan.dependents)} too**`,
    plan.unready && "⏳ **still not ready**",
    plan.unhealthy && !plan.unready && `⚠️ **unhealthy already**: ${plan.unhealthy}`,
    plan.cannotStart && `⚠️ **new pods cannot start**: ${prose(plan.cannotStart[0] ?? "")}`,
    plan.irreversible && `**irreversible**: ${prose(plan.irreversible)}`,
    grantOf(plan),
    plan.hook && `Helm hook ${code(plan.hook)}`,
    plan.patch && "by a Patch",
    plan.predecessor && `${plural(plan.predecessor.changes.length, "change")} from ${code(plan.predecessor.name)}`,
    plan.postponed && `${plural(plan.postponed.length, "change")} left for its next rollout`,
    plan.keepOldValues && oldValuesText(someOf(plan.keepOldValues), plan.keepOldValues.length),
    plan.action !== "create" && plan.changes.length > 0 && plural(plan.changes.length, "change"),
    plan.missing ? "missing from the cluster" : hasDrift(plan) && "drift",
    undeclared.length > 0 && `${undeclared.length} undeclared`,
    authors.length > 0 && `written by ${someOf(authors)}`,
    plan.held && `on hold${plan.hold ? `: ${code(plan.hold)}` : ""}`,
    (plan.notes ?? plan.warnings) && "⚠️ warning",
    plan.unverified && "not checked by the server",
  ];
  return notes.filter(Boolean).join(", ");
}

function podsCell(plan: ObjectPlan): string {
  if (takesPodsDown(plan)) return `🛑 **pods stop**: ${whyPodsStop(plan)}`;
  if (plan.restarts?.length) return `🔄 restarts ${someOf(plan.restarts)}`;
  if (plan.rollout === false) return "";
  const paths = rollingChanges(plan).map(({ path }) => path.replace(/^spec\.template\.(spec\.|metadata\.)?/, ""));
  // A chart's version label rolls the pods too, but the image is what a reviewer looks for.
  const imagesFirst = paths.toSorted((a, b) => Number(b.endsWith(".image")) - Number(a.endsWith(".image")));
  const reason = plan.rollout === "unknown" ? whyUncertain(plan) : plan.rolloutReason;
  const causes = [
    paths.length > 0 && someOf(imagesFirst),
    plan.restartedFor && `for ${someOf(plan.restartedFor)}`,
    plan.reloadedBy && `${restarterName(plan)}, for ${someOf(plan.reloadedBy)}`,
    reason && prose(reason),
  ].filter(Boolean);
  return `🔄 **${plan.rollout === true ? "pods roll" : "pods may roll"}**${causes.length > 0 ? `: ${causes.join("; ")}` : ""}`;
}

const actionOf = (plan: ObjectPlan) => (plan.abandoned ? "abandon" : plan.action);

const objectRow = (plan: ObjectPlan) =>
  row(GRAVE_ACTIONS[actionOf(plan)] ?? plan.action, code(nameOf(plan)), stacked(podsCell(plan), notesCell(plan)));

/** Whether its row would say no more than what happens to it. */
function isRoutine(plan: ObjectPlan): boolean {
  const marked = plan.held ?? plan.hook ?? plan.patch ?? plan.notes ?? plan.warnings ?? plan.keepOldValues;
  if (plan.irreversible ?? plan.unready ?? plan.unhealthy) return false;
  const breaks = isCrd(plan) && summariseCrd(plan.changes).breaking.length > 0;
  return priorityOf(plan) !== Priority.high && !marked && !breaks && !hasDrift(plan) && !hasUndeclared(plan);
}

function routineRows(plans: readonly ObjectPlan[]): string[] {
  return groupBy(plans, ({ action, kind }) => `${action} ${kind}`).flatMap((group) => {
    if (group.length < FEWEST_IN_A_ROW) return group.map(objectRow);
    const { action, kind } = group[0];
    const unverified = group.filter((plan) => plan.unverified).length;
    const objects = `${group.length} × ${code(kind)}: ${listed(
      group.map(({ name }) => code(name)),
      1,
    )}`;
    return row(action, objects, unverified > 0 ? `${unverified} not checked by the server` : "");
  });
}

function stepRow(step: ResourceStep): string {
  const pods = stepMayRoll(step) ? "🔄 **pods may roll**" : "";
  const notes = step.opaque ? prose(step.opaque) : "another provider";
  return row(GRAVE_ACTIONS[step.op] ?? step.op, code(shortUrn(step.urn)), stacked(pods, notes));
}

function repeatsCells(repeats: readonly ObjectPlan[]): [string, string] {
  return [
    `${repeats.length} more: ${code(describeMembers(repeats))}`,
    repeats.every(({ changes }) => changes.length > 0) ? "only the shared changes" : "only what they have in common",
  ];
}

/** The head of the table, and its rows with those that may be cut last. */
export function table(
  report: Report,
  { listed: plans, repeats }: Outline,
  full = false,
): { head: string; rows: string[] } {
  if (report.command === "drift") {
    const rows = plans.map((plan) => row(code(nameOf(plan)), notesCell(plan)));
    if (repeats.length > 0) rows.push(row(...repeatsCells(repeats)));
    rows.push(...report.other.map(({ urn, opaque = "" }) => row(code(shortUrn(urn)), `not checked: ${prose(opaque)}`)));
    return { head: "| Object | Findings |\n|---|---|", rows };
  }
  const routine = new Set(!full && plans.length > READABLE_ROWS ? plans.filter(isRoutine) : []);
  const all = [
    ...plans.filter((plan) => !routine.has(plan)).map((plan) => ({ action: actionOf(plan), text: objectRow(plan) })),
    ...otherSteps(report).map((step) => ({ action: step.op, text: stepRow(step) })),
  ];
  const rows = [
    ...Object.keys(GRAVE_ACTIONS).flatMap((grave) => all.filter(({ action }) => action === grave)),
    ...all.filter(({ action }) => !(action in GRAVE_ACTIONS)),
  ].map(({ text }) => text);
  rows.push(...routineRows([...routine]));
  if (repeats.length > 0) {
    const [objects, notes] = repeatsCells(repeats);
    rows.push(row(distinct(repeats.map(({ action }) => action)).join(", "), objects, notes));
  }
  return { head: "| Action | Object | Pods and notes |\n|---|---|---|", rows };
}
