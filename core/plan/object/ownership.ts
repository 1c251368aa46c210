// Whose an object is.
import { isRoutine, ownerRefsOf } from "../../graph/owners";
import { deletesItself, deployerOf, isKeptByHelm } from "../../kinds/kinds";
import { interruptedWriteOf } from "../../model/inventory";
import { marksOf, STACK_LABEL, writtenByUs } from "../../model/marks";
import { describeRef, groupKind, keyOf, kubectlTarget, uidOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import { UNCONFIRMED } from "../../model/state";
import type { Applied, PublicRecord } from "../../model/state";
import type { Scope, Target } from "../scope";

/** Whether it would be news if the object were not there. */
export function shouldExist({ uid, dropped, applied }: PublicRecord): boolean {
  return uid !== UNCONFIRMED && !dropped && !(applied && deletesItself(applied.declared));
}

/** Whether this resource may delete the object. It goes by our labels, since a restore from a backup gives new uids. */
export function stillOurs(live: KubeDocument, record: PublicRecord, resourceOwner: string): boolean {
  const { owner, stack } = marksOf(live);
  return stack !== undefined && owner !== undefined && (owner === resourceOwner || owner === record.owner);
}

/** It is the very object that the last up applied, and something that the state does not know of took our labels off. */
export const lostItsLabels = (live: KubeDocument, { uid, dropped }: PublicRecord) =>
  marksOf(live).stack === undefined && live.metadata.uid === uid && !dropped;

/** Controllers copy labels to what they make, as from a Service to its Endpoints. */
const hasCopiedLabels = (live: KubeDocument) => !writtenByUs(live) && (isRoutine(live) || ownerRefsOf(live).length > 0);

export type Holder =
  /** `last` is what the stack last applied to it, where that is known. */
  | { readonly kind: "ours" | "moved" | "adopted"; readonly last?: Applied }
  | { readonly kind: "refused"; readonly problem: string };

const refused = (problem: string): Holder => ({ kind: "refused", problem });

const needsHandover = (ref: Ref, resource: string) =>
  `${describeRef(ref)} is still managed by the pulumi-kubernetes resource "${resource}", and Pulumi would delete it with that resource. ` +
  "Run `npx kubesteady handover` first.";

const howToUnmark = (ref: Ref) =>
  `run \`kubectl label ${kubectlTarget(ref)} ${STACK_LABEL}-\`. Then set adopt: true here.`;

function anotherStacks(ref: Ref, whose: string): Holder {
  return refused(
    `${describeRef(ref)} belongs to ${whose}. Give it a retain rule there and remove it from that program; ` +
      `or, if that stack is gone, ${howToUnmark(ref)}`,
  );
}

/** A resource whose import was changed has a new generated name, so only the state shows its predecessor. */
export async function predecessorProblem({ stack }: Scope, target: Target): Promise<string | undefined> {
  const { ref, desired, record } = target;
  if (!desired.autonamed || record) return undefined;
  const pulumiKubernetes = (await stack.inventory())?.pulumiKubernetes;
  const old = pulumiKubernetes?.find(
    (object) => object.resource === desired.autonamed && groupKind(object) === groupKind(ref),
  );
  return old && needsHandover(old, old.resource);
}

/** The stack label is only a name, which a stack on another backend may have too. So the owner must be known here. */
async function classifySameStackName(scope: Scope, ref: Ref, live: KubeDocument): Promise<Holder> {
  const { stack, marks, settings } = scope;
  const owner = marksOf(live).owner ?? "";
  // Our own write, from a run that was cut short before it was recorded.
  if (owner === marks.owner) return { kind: "moved" };
  const inventory = await stack.inventory();
  if (inventory?.resources.some((resource) => resource.owner === owner)) {
    // Only the former resource's record tells an edit of the program from someone else's writing.
    return { kind: "moved", last: await stack.lastApplied(owner, uidOf(live)) };
  }
  const madeHere = await stack.madeHere(owner);
  if (madeHere === "yes" || (madeHere !== "no" && interruptedWriteOf(inventory, ref))) return { kind: "moved" };
  if (madeHere)
    return anotherStacks(ref, `another stack named ${marks.stackName}, on a different backend or renamed since`);
  if (settings.adopt) return { kind: "adopted" };
  const unknown = inventory ? "this stack's state does not hold it" : "`pulumi stack export` failed";
  return refused(
    `${describeRef(ref)} belongs to a stack named ${marks.stackName}, and ${unknown}, so it may be another stack's of that name. ` +
      "If it is this stack's, set adopt: true.",
  );
}

async function classifyUnmarked(
  { stack, settings, marks }: Scope,
  target: Target,
  live: KubeDocument,
): Promise<Holder> {
  const { ref, key, desired } = target;
  const pulumiKubernetes = (await stack.inventory())?.pulumiKubernetes;
  const holder = pulumiKubernetes?.find((object) => keyOf(object) === key);
  if (holder) return refused(needsHandover(ref, holder.resource));
  const handedOver = settings.handedOver.some(
    ({ kind, namespace, name }) => kind === ref.kind && namespace === ref.namespace && name === ref.name,
  );
  if (handedOver) return { kind: "adopted" };
  const deployer = deployerOf(live);
  if (!pulumiKubernetes && deployer === "pulumi-kubernetes") {
    return refused(
      `${describeRef(ref)} was deployed by pulumi-kubernetes, and \`pulumi stack export\` failed, so it may still be in this stack. ` +
        "Make that command work, or run `npx kubesteady handover`.",
    );
  }
  // As under Helm, installing a chart again finds what its removal kept.
  const keptForUs = writtenByUs(live) && (desired.keep === true || isKeptByHelm(live));
  const leftByUs =
    marksOf(live).stack === undefined && marksOf(live).stackName === marks.stackName && writtenByUs(live);
  if (settings.adopt || keptForUs || leftByUs) return { kind: "adopted" };
  const managers = live.metadata.managedFields?.filter((entry) => !entry.subresource).map(({ manager }) => manager);
  const writer = deployer ?? ([...new Set(managers)].join(", ") || "an unknown tool");
  return refused(
    `${describeRef(ref)} already exists, written by ${writer}, and is not managed by this stack. Set adopt: true to take it over, or choose another name. To change only some of its fields, and never delete it, use a Patch.`,
  );
}

export function classifyOwnership(scope: Scope, target: Target, live: KubeDocument): Promise<Holder> | Holder {
  const { ref, record } = target;
  const found = marksOf(live);
  const unmarked = found.stack === undefined;
  const sameName = !unmarked && [scope.marks.stack, scope.formerStack].includes(found.stack);
  if (record) {
    const ownLabel = sameName && found.owner === (record.owner ?? scope.marks.owner);
    if (ownLabel) return { kind: "ours", last: record.applied };
    if (lostItsLabels(live, record)) return { kind: "adopted", last: record.applied };
  }
  if (unmarked || hasCopiedLabels(live)) return classifyUnmarked(scope, target, live);
  if (sameName) return classifySameStackName(scope, ref, live);
  return anotherStacks(ref, `the stack ${found.stackName ?? found.stack}`);
}
