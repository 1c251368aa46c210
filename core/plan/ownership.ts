// Whose an object is, and what may be done to it.
import { deployerOf, holdsData } from "../kinds/kinds";
import { marksOf, STACK_LABEL, writtenByUs } from "../model/marks";
import type { Marks } from "../model/marks";
import { describeRef, groupKind, keyOf, kubectlTarget, refOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import type { Applied, ObjectRecord } from "../model/state";
import type { Scope, Target } from "./scope";

/** Whether this resource may delete the object: it is the one that was applied, and nobody has taken it since. */
export function stillOurs(live: KubeDocument, record: ObjectRecord, marks: Marks): boolean {
  const { owner, stack } = marksOf(live);
  // Unmarked and dropped, it has been let go.
  if (stack === undefined) return owner === undefined && live.metadata.uid === record.uid && !record.dropped;
  // A replacement that was cut short leaves a new uid which the state does not know.
  return owner === marks.owner && (live.metadata.uid === record.uid || writtenByUs(live));
}

export type Custody =
  /** `last` is what the stack last applied to it, where that is known. */
  | { readonly kind: "ours" | "moved" | "adopted"; readonly last?: Applied }
  | { readonly kind: "refused"; readonly problem: string };

const handover = (ref: Ref, resource: string) =>
  `${describeRef(ref)} is still managed by the pulumi-kubernetes resource "${resource}", and Pulumi would delete it with that resource. ` +
  "Run `npx kubesteady handover` first.";

/** A resource whose import was changed has a new generated name, so only the state shows its predecessor. */
export async function predecessorProblem(
  { run, marks }: Scope,
  { ref, desired, record }: Target,
): Promise<string | undefined> {
  if (!desired.autonamed || record) return undefined;
  const legacy = (await run.neighbours(marks.stackName))?.legacy;
  const old = legacy?.find((object) => object.resource === desired.autonamed && groupKind(object) === groupKind(ref));
  return old && handover(old, old.resource);
}

export async function classifyOwnership(
  scope: Scope,
  { ref, key, record }: Target,
  live: KubeDocument,
): Promise<Custody> {
  const { run, marks, settings } = scope;
  const found = marksOf(live);
  const sameStack = found.stack !== undefined && [marks.stack, scope.formerStack].includes(found.stack);
  if (
    record &&
    (found.owner === marks.owner
      ? sameStack
      : found.stack === undefined && live.metadata.uid === record.uid && !record.dropped)
  ) {
    return { kind: "ours", last: record.applied };
  }
  if (found.stack !== undefined && writtenByUs(live)) {
    if (sameStack) {
      // Only the former resource's record tells an edit of the program from someone else's writing.
      const neighbours = await run.neighbours(marks.stackName);
      return { kind: "moved", last: neighbours?.applied(found.owner, live.metadata.uid) };
    }
    const problem =
      `${describeRef(ref)} belongs to the stack ${found.stackName ?? found.stack}. Give it a retain rule there and remove it from that program; ` +
      `or, if that stack is gone, run \`kubectl label ${kubectlTarget(ref)} ${STACK_LABEL}-\`. Then set adopt: true here.`;
    return { kind: "refused", problem };
  }

  const legacy = (await run.neighbours(marks.stackName))?.legacy;
  const holder = legacy?.find((object) => keyOf(object) === key);
  if (holder) return { kind: "refused", problem: handover(ref, holder.resource) };
  if (
    settings.handedOver.some(
      ({ kind, namespace, name }) => kind === ref.kind && namespace === ref.namespace && name === ref.name,
    )
  ) {
    return { kind: "adopted" };
  }
  const deployer = deployerOf(live);
  if (!legacy && deployer === "pulumi-kubernetes") {
    const problem = `${describeRef(ref)} was deployed by pulumi-kubernetes, and \`pulumi stack export\` failed, so it may still be in this stack. Make that command work, or run \`npx kubesteady handover\`.`;
    return { kind: "refused", problem };
  }
  if (settings.adopt) return { kind: "adopted" };
  const managers = [
    ...new Set(live.metadata.managedFields?.filter((entry) => !entry.subresource).map(({ manager }) => manager)),
  ];
  const owner = deployer ?? (managers.join(", ") || "an unknown tool");
  return {
    kind: "refused",
    problem: `${describeRef(ref)} already exists, written by ${owner}, and is not managed by this stack. Set adopt: true to take it over, or choose another name.`,
  };
}

/** Why the object may not be deleted for a replacement or by pruning, if it may not. */
export function destructionProblem(
  { rules, protect }: Pick<Scope, "rules" | "protect">,
  live: KubeDocument,
  verb: "replaced" | "deleted",
): string | undefined {
  const ref = refOf(live);
  const own = rules.for(ref);
  const start = `${describeRef(ref)} would be ${verb}`;
  if (protect) return `${start}, and its resource is protected. Undo the change, or remove the protect option first.`;
  if (verb === "replaced" && own.option("retain"))
    return `${start}, and it is marked to be retained. Undo the change, or give it a new name.`;
  if (!holdsData(live) || own.option("allowDestroy")) return undefined;
  const rule = `{ match: { kind: ${ref.kind}, name: ${ref.name} }, allowDestroy: true }`;
  const retain = verb === "deleted" ? "; to keep it unmanaged, use retain: true instead" : "";
  return `${start}, and the data it holds would be lost. To allow that, add the rule ${rule} to kubesteady:rules${retain}.`;
}
