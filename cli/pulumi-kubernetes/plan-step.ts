// What one step of a preview does to the object of a @pulumi/kubernetes resource.
import { isCrd, replacementRolls } from "../../core/kinds";
import type { Cluster } from "../../core/kube";
import { followsTemplate } from "../../core/merge";
import { describeRef, dig, emptyPlan, hasUnknown, keyOf, withNote } from "../../core/model";
import type { Change, JsonObject, Kept, KubeDocument, ObjectPlan, Pointer, Ref, Settings } from "../../core/model";
import { Redactor, secretPaths } from "../../core/secrets";
import { secrets } from "../secrets";
import { Comparison } from "./compare";
import { startsWith, withSecrets } from "./hidden-values";
import type { PropertyChange } from "./hidden-values";
import { documentOf, isPatch, parsePropertyPath, refOfResource } from "./resource";
import type { ManifestWithSecrets, PulumiKubernetesResource } from "./resource";

/** A step in the output of `pulumi preview --json`. */
export interface PulumiStep {
  readonly op: string;
  readonly urn: string;
  readonly oldState?: PulumiKubernetesResource;
  readonly newState?: PulumiKubernetesResource;
  readonly diffReasons?: string[];
  readonly detailedDiff?: Record<string, { readonly kind: string }> | null;
}

/** What is known besides the step. */
export interface StepContext {
  readonly settings: Settings;
  /** The outputs that the provider expects. They are its inputs where it made no dry run. */
  readonly previewed?: JsonObject;
  /** The resource in the state, with its secrets shown. */
  readonly deployed?: PulumiKubernetesResource;
  /** Absent if the object does not exist, or could not be read. */
  readonly live?: KubeDocument;
  readonly cluster?: Cluster;
}

const wasDryRun = (previewed: JsonObject | undefined) => dig(previewed, "metadata", "uid") !== undefined;

function whyUnverified(next: ManifestWithSecrets, { previewed }: StepContext): string | undefined {
  if (wasDryRun(previewed)) return undefined;
  return hasUnknown(next.manifest) ? "some values are not known yet" : "pulumi-kubernetes made no dry run";
}

function learn(ref: Ref, document: ManifestWithSecrets): void {
  const { manifest } = document;
  secrets.learnDeclared({ ref, document: manifest, paths: secretPaths(manifest, document.secrets) });
}

function masked({ manifest, secrets }: ManifestWithSecrets) {
  return new Redactor(manifest, secretPaths(manifest, secrets)).value([], manifest);
}

function propertyChanges({ detailedDiff, diffReasons = [] }: PulumiStep): PropertyChange[] {
  const entries = detailedDiff
    ? Object.entries(detailedDiff)
    : diffReasons.map((key) => [key, { kind: "update" }] as const);
  return entries.map(([path, { kind }]) => ({ pointer: parsePropertyPath(path), removed: kind.startsWith("delete") }));
}

const isInside = (path: string, parent: string) =>
  path.startsWith(parent) && /^$|^[.[]/.test(path.slice(parent.length));
const overlap = (a: { path: string }, b: { path: string }) => isInside(a.path, b.path) || isInside(b.path, a.path);

/** A refresh takes others' values into the stored inputs, and then only the live object knows who wrote them. */
function withAuthor(change: Change, ruled: ObjectPlan): Change {
  const author = [...ruled.changes, ...ruled.kept].find((other) => other.manager && overlap(other, change));
  if (change.manager || change.before === undefined || !author) return change;
  return { ...change, manager: author.manager, time: author.time, foreign: true };
}

function undoneNote({ path, manager, rule }: Kept, outcome: string): string {
  return (
    `${path} was set by ${manager}, and the rule "${rule}" covers it. ` +
    `Rules do not bind pulumi-kubernetes, which ${outcome}`
  );
}

const UNSEEN_ROLLOUT = { rollout: "unknown", rolloutReason: "Pulumi hides a part of its pod template" } as const;

const touchesTemplate = (pointer: Pointer) => startsWith(["spec", "template"], pointer.slice(0, 2));

/** Whether a pod template that holds a secret may change though the plan shows nothing of it. */
function mayRollUnseen(plan: ObjectPlan, live: KubeDocument, secrets: Pointer[], changes: PropertyChange[]): boolean {
  if (plan.rollout !== false || !secrets.some(touchesTemplate) || !followsTemplate(live, live)) return false;
  if (plan.changes.some(({ path }) => isInside(path, "spec.template"))) return false;
  return changes.length === 0 || changes.some(({ pointer }) => touchesTemplate(pointer));
}

/** The plan for a write to an object that exists. `next` is what the resource declares from now on. */
async function planWrite(
  step: PulumiStep,
  state: PulumiKubernetesResource,
  ref: Ref,
  next: ManifestWithSecrets,
  evidence: StepContext,
): Promise<ObjectPlan> {
  const { oldState, newState } = step;
  const stored = oldState && documentOf(oldState.outputs, ref).manifest;
  const last = oldState && documentOf(oldState.inputs, ref);
  const live = evidence.live ?? (stored?.metadata.uid ? stored : (last ?? next).manifest);
  const resource = { ...(oldState ?? state), ignoreChanges: newState?.ignoreChanges };
  const comparison = new Comparison(resource, live, stored?.metadata.uid ? stored : undefined);

  const secretChanges = propertyChanges(step);
  const deployed = evidence.deployed && documentOf(evidence.deployed.inputs, ref).manifest;
  const declared = withSecrets(next, live, deployed, secretChanges);
  // Secrets are hidden in the dry run's result too, so it tells the whole truth only of an object without any.
  const result = documentOf(evidence.previewed, ref);
  const replaces = step.op === "replace" && !isPatch(resource);
  const isCurrent = result.manifest.metadata.resourceVersion === live.metadata.resourceVersion;
  const answered = wasDryRun(evidence.previewed) && isCurrent && !replaces && result.secrets.length === 0;
  const plan = comparison.write(
    declared,
    last && withSecrets(last, live, deployed),
    answered ? result.manifest : undefined,
  );
  const ruled = await comparison.underRules(declared, evidence.settings, evidence.cluster);

  const changes = plan.changes.map((change) => withAuthor(change, ruled));
  // A new object starts without what others added, and the provider writes a CRD as a whole.
  const isLost = (kept: Kept) =>
    replaces || (isCrd(ref) && !answered) || changes.some((change) => overlap(change, kept));
  const certain = wasDryRun(evidence.previewed) || replaces;
  const outcome = replaces
    ? "will lose it with the old object."
    : `will undo it${certain ? "" : ", or stop at the conflict"}. To keep it, stop declaring it or list it in ignoreChanges.`;
  const undone = ruled.kept.filter((kept) => kept.rule && kept.manager && isLost(kept) && !(replaces && kept.builtin));
  const lost = ruled.kept.filter((kept) => !kept.rule && replaces).map(({ path }) => path);
  return withNote(
    {
      ...plan,
      ...(mayRollUnseen(plan, live, [...next.secrets, ...(last?.secrets ?? [])], secretChanges) && UNSEEN_ROLLOUT),
      ...(replaces && { rollout: replacementRolls(live), rolloutReason: undefined, manifest: masked(next) }),
      action: replaces ? "replace" : "update",
      changes,
      kept: ruled.kept.filter((kept) => !isLost(kept)),
      unverified: step.op === "delete" ? undefined : whyUnverified(next, evidence),
    },
    ...undone.map((kept) => undoneNote(kept, outcome)),
    ...(lost.length > 0 ? [`What others set is lost with the old object: ${lost.join(", ")}.`] : []),
  );
}

function planDelete(resource: PulumiKubernetesResource, ref: Ref): ObjectPlan {
  if (resource.retainOnDelete) return withNote(emptyPlan(ref), "Its resource is deleted. The object is retained.");
  const isNamespace = ref.apiVersion === "v1" && ref.kind === "Namespace";
  const dependents = isNamespace ? ["everything in it"] : isCrd(ref) ? ["every object of its kind"] : undefined;
  return { ...emptyPlan(ref, "delete"), dependents };
}

async function planNew(
  step: PulumiStep,
  resource: PulumiKubernetesResource,
  ref: Ref,
  evidence: StepContext,
): Promise<ObjectPlan> {
  const next = documentOf(resource.inputs, ref);
  if (step.op === "import") return emptyPlan(ref, "adopt");
  if (evidence.live) {
    const written = await planWrite(step, resource, ref, next, evidence);
    if (isPatch(resource)) return written;
    const note = "It exists already. pulumi-kubernetes takes it over or stops, as its version and settings have it.";
    return withNote({ ...written, action: "adopt" }, note);
  }
  const plan = { ...emptyPlan(ref, "create"), manifest: masked(next), unverified: whyUnverified(next, evidence) };
  if (!isPatch(resource)) return plan;
  const touchesPods = dig(next.manifest, "spec", "template") !== undefined;
  const doubt = { rollout: "unknown", rolloutReason: "the object that it patches was not read" } as const;
  return { ...plan, action: "update", ...(touchesPods && doubt) };
}

export async function planStep(step: PulumiStep, ref: Ref, evidence: StepContext): Promise<ObjectPlan> {
  const { oldState, newState } = step;
  for (const state of [newState, evidence.deployed]) if (state) learn(ref, documentOf(state.inputs, ref));
  if (!oldState || step.op === "import") return newState ? planNew(step, newState, ref, evidence) : emptyPlan(ref);
  if (step.op.startsWith("delete") || !newState) {
    if (!isPatch(oldState) || oldState.retainOnDelete) return planDelete(oldState, ref);
    // Deleting a patch gives up its fields, and leaves the object.
    return planWrite({ ...step, op: "delete" }, oldState, ref, documentOf({}, ref), evidence);
  }
  const successor = step.op === "replace" ? refOfResource({ ...newState, id: undefined }, evidence.previewed) : ref;
  const plan = await planWrite(step, oldState, ref, documentOf(newState.inputs, ref), evidence);
  if (keyOf(successor) === keyOf(ref)) return plan;
  const renamed = { ...plan, manifest: masked(documentOf(newState.inputs, successor)) };
  return withNote(renamed, `${describeRef(successor)} takes its place.`);
}
