// The gate's answers in words, each with its way out.
import { dump } from "js-yaml";
import { isContainerKind } from "../../graph/owners";
import { isStatefulSet } from "../../kinds/kinds";
import { firstFew } from "../../model/errors";
import { HOLD_ANNOTATION } from "../../model/marks";
import { describeRef, keyOf } from "../../model/object";
import type { Ref } from "../../model/object";
import { isDestroy } from "./gate";
import type { Cause, Evidence, Needed, Obstacle, Refusal, Retention } from "./gate";

/** Those that hold data come first. */
const someKinds = (kinds: readonly string[]) =>
  firstFew(kinds.toSorted((a, b) => Number(b === "PersistentVolumeClaim") - Number(a === "PersistentVolumeClaim")));

function allowDestroyRule({ kind, namespace, name }: Ref): string {
  // Such a name as `123` or `true` is not a string in YAML.
  const match = dump({ kind, namespace, name }, { flowLevel: 0, lineWidth: -1 }).trim().slice(1, -1);
  return `add the rule { match: { ${match} }, allowDestroy: true } to kubesteady:rules`;
}

/** `Secret prod/db, which is retained` */
function describeObstacle({ ref, reason, by }: Obstacle): string {
  const which = {
    declared: `the resource "${by}" still declares`,
    protected: `the protected resource "${by}" holds`,
    held: "is on hold",
    unexported: "another resource may keep, as `pulumi stack export` failed",
    retained: "is retained",
    otherStack: `the stack ${by} manages`,
    otherDeployer: `${by} manages`,
  };
  return `${describeRef(ref)}, which ${which[reason]}`;
}

function wayPast(ref: Ref, { reason }: Obstacle): string {
  const ways = {
    declared: "Remove that too",
    protected: "Unprotect and remove that first",
    held: `Remove its ${HOLD_ANNOTATION} annotation`,
    unexported: "Make that command work",
    retained: "Delete that by hand if it may go",
    otherStack: "Remove that from its stack first",
    otherDeployer: `To allow that, ${allowDestroyRule(ref)}`,
  };
  return ways[reason];
}

const RETAINED: Record<Retention, string> = {
  rule: "retained",
  helm: "retained by helm.sh/resource-policy",
  chartCrds: "retained, as Helm keeps a chart's crds/",
  maybeChartCrds: "retained, as it may be from a chart's crds/ and the stack's state could not be exported to tell",
};

/** The note for an object that stays when its resource lets go of it. */
export function describeRetention(cause: Cause, by: Retention): string {
  const start = isDestroy(cause) || cause === "remove" ? "Its resource is deleted." : "It is no longer declared.";
  return `${start} It is ${RETAINED[by]}, and will not be managed any more.`;
}

function describeNeed({ ref: needed, by, past }: Needed, ref: Ref): string {
  const what = keyOf(needed) === keyOf(ref) ? "it" : `${describeRef(needed)}, which would go with it`;
  return `${past ? "a revision of " : ""}${describeRef(by)} uses ${what}`;
}

/** Why an object stays, where that is no error: "it is retained". */
export function whyItStays(ref: Ref, refusal: Refusal): string {
  switch (refusal.reason) {
    case "retained":
      return `it is ${RETAINED[refusal.by]}`;
    case "held":
      return "it is on hold";
    case "protected":
      return "its resource is protected";
    case "needed":
      return describeNeed(refusal.needed, ref);
    case "obstacle":
      return `it holds ${describeObstacle(refusal.obstacle)}`;
    case "unmanaged":
      return `it holds what this stack does not manage: ${firstFew(refusal.refs.map(describeRef))}`;
    case "data":
    case "operator":
      return "it may hold data";
    case "unread":
      return `what goes with it could not be read (${someKinds(refusal.what)})`;
    case "rulesUnknown":
    case "unproven":
      return refusal.because;
  }
}

/** The error for a delete that the program asks for and the gate refuses. */
export function describeRefusal({ ref, purpose, holdsData }: Evidence, refusal: Refusal): string {
  const isReplaced = "successor" in purpose;
  const isChanged = isReplaced || purpose.cause === "update";
  const fate =
    isStatefulSet(ref) && purpose.cause === "update" ? "lose a replica" : `be ${isReplaced ? "replaced" : "deleted"}`;
  const start = `${describeRef(ref)} would ${fate}, and`;
  const orRetain = isChanged ? "" : "; to keep it unmanaged, use retain: true instead";
  const allow = `To allow that, ${allowDestroyRule(ref)}${orRetain}.`;
  switch (refusal.reason) {
    case "retained":
      return refusal.by === "helm"
        ? `${start} helm.sh/resource-policy keeps it. ${allow}`
        : `${start} it is marked to be retained. Undo the change, or give it a new name.`;
    case "held":
      return `${describeRef(ref)} is annotated ${HOLD_ANNOTATION}, so it was not deleted. Remove the annotation, then run again.`;
    case "protected":
      return `${start} its resource is protected. Undo the change, or remove the protect option first.`;
    case "needed":
      return `${start} ${describeNeed(refusal.needed, ref)}.`;
    case "obstacle": {
      const keep = isChanged ? "undo the change" : `give ${describeRef(ref)} a retain rule`;
      return `${start} with it ${describeObstacle(refusal.obstacle)}. ${wayPast(ref, refusal.obstacle)}, or ${keep}.`;
    }
    case "unmanaged":
      return `${start} with it what this stack does not manage: ${firstFew(refusal.refs.map(describeRef))}. ${allow}`;
    case "data": {
      const owned = refusal.refs.length > 0 ? `: ${refusal.refs.map(describeRef).join(", ")}` : "";
      return `${start} the data it holds would be lost${owned}. ${allow}`;
    }
    case "operator":
      return `${start} its operator may delete what it stands for, data included. ${allow}`;
    case "unread":
      return isContainerKind(ref)
        ? `${start} what is in it could not all be read: ${someKinds(refusal.what)}. Make that readable; or ${allowDestroyRule(ref)}${orRetain}.`
        : `${start} whether it owns ${someKinds(refusal.what.map((kind) => kind.replace(/\..*|$/, "s")))} could not be read. Grant list on them; or ${allowDestroyRule(ref)}.`;
    case "rulesUnknown":
      return `${start} ${refusal.because}, so a retain rule for ${holdsData ? "its data" : "it"} may have been missed. Make \`pulumi config\` work in the program's folder, or delete it with kubectl.`;
    case "unproven":
      return `${describeRef(ref)} was not ${isReplaced ? "replaced" : "deleted"}, since ${refusal.because}. ${isReplaced ? "Run up again." : "Run an up of the whole stack, with no --target."}`;
  }
}

/** What a plan says of a delete: what goes with it, and what of that is not known. */
export function describeLoss({ ref, loss }: Evidence): { dependents?: string[]; notes: string[] } {
  const isContainer = isContainerKind(ref);
  const unread = isContainer
    ? "What is in it, which is deleted with it, could not all be read."
    : "What it owns, which is deleted with it, could not be read.";
  if (!loss.known) return { notes: isContainer ? [unread] : [] };
  const names = [...new Set(loss.value.dependents.map(describeRef))];
  return { dependents: names.length > 0 ? names : undefined, notes: loss.value.unread.length > 0 ? [unread] : [] };
}
