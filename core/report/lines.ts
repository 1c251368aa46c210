// One object's plan as lines.
import { isCrd } from "../kinds/kinds";
import { describeRef } from "../model/object";
import type { Ref } from "../model/object";
import type { Change, ObjectPlan } from "../model/plan";
import { isVersionChange, newCrdLines, summariseCrd } from "./crd";
import { indented, line } from "./line";
import type { Line, Style } from "./line";
import { podsText } from "./pods";
import { inlineSuggestion, offerText } from "./suggestions";
import { changeLines, keptLine, manifestLines } from "./values";
import { listed } from "./words";

/** The parts of a plan that several objects can have in common. */
export type Details = Pick<ObjectPlan, "changes" | "kept" | "notes" | "warnings" | "unverified">;

/** What stands below a heading. When a view is too long, `content` is cut and `remarks` are not. */
export interface Body {
  readonly remarks: Line[];
  readonly content: Line[];
}

const HEADINGS = {
  create: ["add", "+ create"],
  adopt: ["add", "+ adopt"],
  update: ["change", "~ update"],
  replace: ["remove", "± replace"],
  delete: ["remove", "- delete"],
  abandon: ["remove", "- stop managing"],
  none: ["warn", "="],
} as const;

const MAX_DEPENDENTS = 20;
const MAX_UNCOUNTED = 100;

const warnings = (texts: (string | undefined | false)[]): Line[] =>
  texts.flatMap((text) => (text ? [line("warn", `! ${text}`)] : []));

export const nameOf = (plan: Ref & Pick<ObjectPlan, "cluster">) =>
  `${describeRef(plan)}${plan.cluster ? ` on ${plan.cluster}` : ""}`;

export function headingOf(plan: ObjectPlan, style: Style, more: string[] = []): Line {
  const [tone, verb] = style.drift ? (["change", "~"] as const) : HEADINGS[plan.abandoned ? "abandon" : plan.action];
  const asides = [
    plan.hook && `Helm hook: ${plan.hook}`,
    plan.patch && "by a Patch",
    plan.predecessor && `in place of ${plan.predecessor.name}`,
    !style.drift && podsText(plan),
    ...more,
  ].filter(Boolean);
  return line(tone, `${verb} ${nameOf(plan)}${asides.length > 0 ? `  (${asides.join("; ")})` : ""}`);
}

/** So many changes are likely to be cut, so they are counted first. */
function tally(changes: ObjectPlan["changes"], style: Style): Line[] {
  if (changes.length <= MAX_UNCOUNTED || style.drift) return [];
  const added = changes.filter(({ before }) => before === undefined).length;
  const removed = changes.filter(({ before, after }) => before !== undefined && after === undefined).length;
  return [line("quiet", `| ${added} added, ${removed} removed, ${changes.length - added - removed} changed`)];
}

function whyNotIgnored({ notIgnoredBy, suggestion }: Change): Line[] {
  if (!notIgnoredBy || !suggestion) return [];
  return [
    line("quiet", `  | the program declares it, so this does not apply: ${notIgnoredBy}`),
    line("quiet", `  | to ignore it all the same: ${inlineSuggestion(suggestion)}`),
  ];
}

export function detailsBody(details: Details, style: Style): Body {
  const kept = details.kept.flatMap((item): Line[] => {
    if (!item.suggestion) return style.showIgnored || item.reason === "undeclared" ? [keptLine(item, style)] : [];
    return [keptLine(item, style), line("quiet", `  | to ignore it: ${inlineSuggestion(item.suggestion)}`)];
  });
  // What rolls pods comes first, so that it is the last to be cut.
  const changes = details.changes.toSorted((a, b) => Number(b.rollout ?? 0) - Number(a.rollout ?? 0));
  return {
    remarks: warnings([
      ...(details.notes ?? []).map((note) => `warning: ${note}`),
      ...(details.warnings ?? []).map((warning) => `the server warns: ${warning}`),
      details.unverified && `not checked by the server: ${details.unverified}`,
    ]),
    content: [
      ...tally(changes, style),
      ...changes.flatMap((change) => [...changeLines(change, style), ...whyNotIgnored(change)]),
      ...kept,
    ],
  };
}

function holdText({ hold, changes }: ObjectPlan): string {
  const undone = changes.length > 0 ? ", and leaves these changes undone" : "";
  return `on hold (kubesteady/hold${hold ? `: ${hold}` : ""}): up skips it${undone}`;
}

function newObjectLines(plan: ObjectPlan, style: Style): Line[] {
  if (plan.manifest === undefined || style.drift || (plan.predecessor && !style.full)) return [];
  const lines = isCrd(plan) && !style.full ? newCrdLines(plan.manifest) : manifestLines(plan.manifest, style);
  return plan.changes.length === 0 && !plan.predecessor ? lines : [line("quiet", "| the new object:"), ...lines];
}

function postponedLines({ postponed }: ObjectPlan, style: Style): Line[] {
  if (!postponed) return [];
  return [
    line("quiet", "| left for its next rollout:"),
    ...indented(postponed.flatMap((change) => changeLines(change, style))),
  ];
}

export function bodyOf(plan: ObjectPlan, style: Style): Body {
  // Drift is listed change by change, since each has its own author.
  const summarised = isCrd(plan) && !style.full && !style.drift;
  const crd = summariseCrd(isCrd(plan) && !style.drift ? plan.changes : []);
  const changes = plan.changes
    .filter((change) => !(summarised && isVersionChange(change)))
    .map((change) => (plan.held ? { ...change, rollout: undefined } : change));
  const { remarks, content } = detailsBody({ ...plan, changes }, style);
  const dependents = listed(plan.dependents ?? [], style.full ? Infinity : MAX_DEPENDENTS);
  return {
    remarks: [
      ...warnings([
        plan.missing && "missing: it was deleted from the cluster",
        plan.unready && `still not ready since the last up, and up waits for it again: ${plan.unready}`,
        plan.unhealthy && !plan.unready && `unhealthy already: ${plan.unhealthy}`,
        ...(plan.cannotStart ?? []).map((reason) => `its new pods cannot start: ${reason}`),
        plan.irreversible && `a rollback cannot undo this: ${plan.irreversible}`,
        plan.held && holdText(plan),
        dependents && `deleted along with it: ${dependents}`,
        ...crd.breaking,
      ]),
      ...remarks,
      ...(plan.offer ? [line("quiet", `| ${offerText(plan.offer)}`)] : []),
    ],
    content: [
      ...(summarised ? crd.lines : []),
      ...content,
      ...postponedLines(plan, style),
      ...(plan.predecessor?.changes ?? []).flatMap((change) => changeLines(change, style)),
      ...newObjectLines(plan, style),
    ],
  };
}
