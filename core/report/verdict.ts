// A report in one sentence.
import { isConfig } from "../kinds/kinds";
import { describeRef } from "../model/object";
import { hasDrift } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import { UNKNOWN_TEXT } from "../secrets/redact";
import { oldValuesText, takesPodsDown, whyUncertain } from "./pods";
import { GATES, hasChanges, otherSteps, restartedElsewhere, runsAsHook, shortUrn, stepMayRoll } from "./report";
import type { Report } from "./report";
import { distinct, listed, plural } from "./words";

/** How a view writes the names and the words that come from users. */
export interface Quoting {
  name(text: string): string;
  words(text: string): string;
}

const PLAIN: Quoting = { name: (text) => text, words: (text) => text };
const MAX_NAMED = 3;

function clause(verb: string, names: readonly string[], noun: string, quote: Quoting): string[] {
  const [first] = names;
  if (first === undefined) return [];
  return [`${verb} ${names.length === 1 ? quote.name(first) : plural(names.length, noun)}`];
}

/** "deletes ConfigMap prod/old", "replaces 2 objects" and "restarts 3 workloads". */
function graveActions(report: Report, quote: Quoting): string[] {
  const removal = (action: string) => {
    const objects = report.objects.filter((plan) => plan.action === action).map(describeRef);
    const steps = otherSteps(report).filter(({ op }) => op === action);
    const names = [...objects, ...steps.map(({ urn }) => shortUrn(urn))];
    return clause(`${action}s`, names, steps.length > 0 ? "resource" : "object", quote);
  };
  const rolling = report.objects.filter((plan) => plan.rollout === true && !takesPodsDown(plan));
  const restarted = [...rolling.map(describeRef), ...restartedElsewhere(report)];
  const justNamed = restarted.length === 1 && rolling[0]?.action === "replace" && GATES.replace(report) === 1;
  const restarts = justNamed ? ["restarts its pods"] : clause("restarts", restarted, "workload", quote);
  const stops = clause("stops the pods of", report.objects.filter(takesPodsDown).map(describeRef), "workload", quote);
  return [...removal("delete"), ...removal("replace"), ...stops, ...restarts];
}

/** "updates 3 objects" and "creates 1". An object that is counted as restarted or stopped is not counted again. */
function routineActions(report: Report, afterGrave: boolean): string[] {
  const plans = report.objects.filter((plan) => plan.rollout !== true && !takesPodsDown(plan) && !plan.hook);
  const steps = otherSteps(report);
  const noun = `${afterGrave ? "other " : ""}${steps.length > 0 ? "resource" : "object"}`;
  return ["update", "create", "adopt", "import"]
    .map((action) => {
      const count = plans.filter((plan) => plan.action === action).length;
      return { action, count: count + steps.filter(({ op }) => op === action).length };
    })
    .filter(({ count }) => count > 0)
    .map(({ action, count }, index) => `${action}s ${index === 0 ? plural(count, noun) : count}`);
}

function withReasons(subjects: string, reasons: string[], quote: Quoting): string {
  const shown = distinct(reasons.map((reason) => reason.replace(/\.$/, ""))).slice(0, MAX_NAMED);
  return shown.length > 0 ? `${subjects} (${shown.map(quote.words).join("; ")})` : subjects;
}

function possibleRollouts(report: Report, quote: Quoting): string | undefined {
  const plans = report.objects.filter(({ rollout }) => rollout === "unknown");
  const steps = otherSteps(report).filter(stepMayRoll);
  const owners = [
    ...plans.filter((plan) => !isConfig(plan)).map(describeRef),
    ...steps.map(({ urn }) => shortUrn(urn)),
  ];
  const some = (relation: string, names: string[]) =>
    names.length > 0 ? [`the pods ${relation} ${listed(names.map(quote.name), MAX_NAMED)}`] : [];
  const pods = [...some("of", owners), ...some("that use", plans.filter(isConfig).map(describeRef))];
  if (pods.length === 0) return undefined;
  const reasons = [...plans.map(whyUncertain), ...steps.flatMap(({ opaque }) => opaque ?? [])];
  return withReasons(`${listed(pods)} may roll`, reasons, quote);
}

/** A held object that is no longer declared has no changes, but a note about its deletion. */
export const isHeldBack = (plan: ObjectPlan) => plan.held === true && (plan.changes.length > 0 || !!plan.notes);

function heldBack(report: Report, quote: Quoting): string | undefined {
  const plans = report.objects.filter(isHeldBack);
  if (plans.length === 0) return undefined;
  const names = listed(plans.map(describeRef).map(quote.name), MAX_NAMED);
  const holds = plans.flatMap(({ hold }) => hold || []);
  return withReasons(`the changes to ${names} are held back by kubesteady/hold`, holds, quote);
}

function stillUnready({ objects }: Report, quote: Quoting): string | undefined {
  const plans = objects.filter(({ unready }) => unready);
  if (plans.length === 0) return undefined;
  const names = listed(plans.map(describeRef).map(quote.name), MAX_NAMED);
  const reasons = plans.flatMap(({ unready }) => unready ?? []);
  return withReasons(`${names} ${plans.length === 1 ? "is" : "are"} still stuck after the last up`, reasons, quote);
}

/** Whether the plan has objects that could not even be named, so that up may yet update or prune others. */
const hasUnnamed = ({ objects }: Report) => objects.some((plan) => describeRef(plan).includes(UNKNOWN_TEXT));

/** What up, or destroy, will do. It says "No restarts" only when that is known. */
export function verdict(report: Report, quote = PLAIN): string {
  if (report.error !== undefined) return report.command === "drift" ? "The drift check failed." : "The preview failed.";
  if (report.command === "drift") return hasChanges(report) ? "Drift found." : "No drift.";

  const grave = graveActions(report, quote);
  const abandoned = report.objects.filter((plan) => plan.abandoned).map(describeRef);
  const named = [...grave, ...clause("stops managing", abandoned, "object", quote)];
  const hooks = report.objects.filter(runsAsHook).length;
  const runs = hooks > 0 ? [`runs ${plural(hooks, "hook")}`] : [];
  const actions = listed([...named, ...routineActions(report, named.length > 0), ...runs]);
  const [command, atStart] = report.destroy ? ["destroy", "Destroy"] : ["up", "Up"];
  const possible = possibleRollouts(report, quote);
  const held = heldBack(report, quote);
  const doubt = possible ?? (hasUnnamed(report) ? "the rest depends on names that are not known yet" : undefined);
  const stuck = stillUnready(report, quote);
  if (!actions && !doubt) {
    if (stuck) return `${stuck}, and ${command} changes no object${held ? `, while ${held}` : ""}.`;
    if (held) return `Nothing is applied, as ${held}.`;
    return hasChanges(report) ? "No restarts, no deletes: only Pulumi's state changes." : "No changes.";
  }
  const start = grave.length > 0 || doubt ? atStart : `No restarts, no deletes: ${command}`;
  return `${start} ${actions || "changes no object"}${doubt ? `, and ${doubt}` : ""}${held ? `, while ${held}` : ""}.${stuck ? ` ${stuck}.` : ""}`;
}

/** What else was found, such as "1 object has drifted and 2 have undeclared values." Empty if nothing was. */
export function findings(report: Report): string {
  if (report.error !== undefined) return "";
  const count = (test: (plan: ObjectPlan) => unknown) => report.objects.filter(test).length;
  const counts: [number, string, string][] = [
    [count(({ cannotStart }) => cannotStart), "has pods that cannot start", "have pods that cannot start"],
    [GATES.drift(report), "has drifted", "have drifted"],
    [GATES.undeclared(report), "has undeclared values", "have undeclared values"],
    [count(({ irreversible }) => irreversible), "cannot be rolled back", "cannot be rolled back"],
    [count(({ held }) => held), "is on hold", "are on hold"],
    [count(({ warnings }) => warnings?.length), "has a warning from the server", "have warnings from the server"],
    [count(({ unverified }) => unverified), "was not checked by the server", "were not checked by the server"],
  ];
  const clauses = counts
    .filter(([n]) => n > 0)
    .map(([n, one, many], index) => `${index === 0 ? plural(n, "object") : n} ${n === 1 ? one : many}`);
  const readers = distinct(report.objects.flatMap(({ keepOldValues }) => keepOldValues ?? [])).length;
  if (readers > 0) clauses.push(oldValuesText(plural(readers, "workload"), readers));
  const opaque = report.other.filter((step) => step.opaque).length;
  if (opaque > 0) clauses.push(`${plural(opaque, "Helm release")} cannot be looked into`);
  return clauses.length > 0 ? `${listed(clauses)}.` : "";
}

/** Points to `explain` for the gravest object whose drift someone may have expected a rule to cover. */
export function explainHint({ objects, error }: Report, quote: (command: string) => string): string[] {
  const plan = objects.find((object) => hasDrift(object) && !object.missing && !object.urn);
  if (!plan || error !== undefined) return [];
  const command = `kubesteady explain ${plan.kind}/${plan.name}${plan.namespace ? ` -n ${plan.namespace}` : ""}`;
  return [`${quote(command)} shows which rule decides each value.`];
}
