// The text of `kubesteady explain`.
import type { ExplainedValue, Explanation } from "../model/inspection";
import { emptyPlan } from "../model/plan";
import { describeOrigin, describeRule } from "./inspection";
import { indented, line } from "./line";
import type { Line } from "./line";
import { nameOf } from "./lines";
import { podsText } from "./pods";
import { inlineSuggestion } from "./suggestions";
import { byWhom, shortValue } from "./values";

const MARKS = {
  drifted: ["change", "~"],
  pending: ["change", "~"],
  undeclared: ["warn", "!"],
  ignored: ["quiet", "="],
  declared: ["quiet", "="],
} as const;

function whatUpDoes({ up, deployed, rollout, reported, status }: ExplainedValue): string {
  if (status === "pending")
    return `the next rollout ${deployed === undefined ? "removes it" : `sets it to ${shortValue(deployed)}`}`;
  if (up === "stop") return "up stops, since onDrift is fail";
  if (up === "keep")
    return status === "drifted"
      ? "up keeps it, as the object is on hold"
      : `up keeps it${reported ? " and reports it" : ""}`;
  const pods = rollout === true ? "which rolls pods" : rollout ? "which may roll pods" : "with no rollout";
  return `up ${up === "remove" ? "removes it" : `puts back ${shortValue(deployed)}`}, ${pods}`;
}

function valueLines(entry: ExplainedValue): Line[] {
  const { path, value, status, rule, notIgnoredBy, suggestion, hypothetical } = entry;
  const [tone, mark] = MARKS[status];
  const author = hypothetical ? "" : byWhom(entry);
  const details = [
    `${status}${author && `, written${author}`}; ${whatUpDoes(entry)}`,
    rule && `${status === "declared" ? "a change in the cluster would be ignored by" : "by"} ${describeRule(rule)}`,
    notIgnoredBy && `the program declares it, so ${describeOrigin(notIgnoredBy)} does not apply`,
    suggestion && `to ignore it: ${inlineSuggestion(suggestion)}`,
  ];
  return [
    line(
      tone,
      `${mark} ${path}${hypothetical ? `, if${byWhom(entry).replace(" by", "") || " someone"} adds it` : `: ${shortValue(value)}`}`,
    ),
    ...indented(details.flatMap((text) => (text ? line("quiet", `| ${text}`) : []))),
  ];
}

function conclusionOf(object: Explanation): string {
  if (object.stopsUp) return "stops here, since onDrift is fail";
  if (object.held) return `skips it, as it is on hold (kubesteady/hold${object.hold ? `: ${object.hold}` : ""})`;
  if (object.missing)
    return object.action === "create" ? "creates it again, as it is missing" : "stops here, as it is missing";
  if (object.action === "none") return "leaves it as it is";
  const pods = podsText({ ...emptyPlan(object), ...object });
  return `${object.action}s it${pods ? ` (${pods})` : ""}`;
}

export function explanationLines(object: Explanation): Line[] {
  const { resource, patch, values, notes = [], similarKey } = object;
  const isAbsent = values.some(({ hypothetical }) => hypothetical);
  return [
    line("plain", `# ${nameOf(object)}, ${patch ? "patched by" : "of"} the resource ${resource}`),
    ...notes.map((note) => line("warn", `! warning: ${note}`)),
    ...(isAbsent ? [line("warn", `! It has no such key${similarKey ? `, but it has ${similarKey}` : " yet"}.`)] : []),
    ...values.flatMap(valueLines),
    line("plain", `Unless the program has changed, the next up ${conclusionOf(object)}.`),
  ];
}
