// Compares a @pulumi/kubernetes resource with its live object, by kubesteady's own merge.
import type { Cluster } from "../../core/kube";
import { Draft, normalize } from "../../core/merge";
import { FIELD_MANAGER, refOf } from "../../core/model";
import type { Applied, Change, KubeDocument, ObjectPlan, Settings } from "../../core/model";
import { draftFor } from "../../core/plan";
import { combine, RuleSet } from "../../core/rules";
import { copyLiveValue } from "./hidden-values";
import { isPatch, parsePropertyPath } from "./resource";
import type { ManifestWithSecrets, PulumiKubernetesResource } from "./resource";

const PROVIDER_MANAGER = /^pulumi-(resource-)?kubernetes/;
const CLIENT_SIDE_MANAGER = /^pulumi-(resource-)?kubernetes(\.exe)?$/;

/** The provider's writes know no rules, and leave undeclared values alone. */
const NO_RULES = new RuleSet(combine({ builtinRules: false, undeclared: "keep" }));

/** The live object, with the resource's field manager in the place of kubesteady's, whose fields the merge calls its own. */
function asOurs(live: KubeDocument, resource: PulumiKubernetesResource): KubeDocument {
  const recorded = resource.outputs?.__fieldManager;
  const isOwn = (manager = "") => {
    if (manager === recorded) return true;
    if (isPatch(resource)) return false;
    return recorded === undefined ? PROVIDER_MANAGER.test(manager) : CLIENT_SIDE_MANAGER.test(manager);
  };
  const managedFields = live.metadata.managedFields?.map((entry) =>
    isOwn(entry.manager) ? { ...entry, manager: FIELD_MANAGER } : entry,
  );
  return { ...live, metadata: { ...live.metadata, managedFields } };
}

const isDropped = ({ cause, after }: Change) => cause === "program" && after === undefined;

export class Comparison {
  private readonly live: KubeDocument;

  /** `stored` is the object as Pulumi last saw it. */
  constructor(
    private readonly resource: PulumiKubernetesResource,
    live: KubeDocument,
    private readonly stored: KubeDocument | undefined,
  ) {
    this.live = asOurs(live, resource);
  }

  /** What the provider's write of `next` changes. `answer` is the result of its dry run, if it made one. */
  write(next: ManifestWithSecrets, last: ManifestWithSecrets | undefined, answer?: KubeDocument): ObjectPlan {
    const desired = this.normalized(next);
    const draft = new Draft(desired, last && this.applied(last), this.live, NO_RULES.for(refOf(this.live)));
    if (!answer) return this.predicted(draft, next, last);
    const plan = { ...draft.describe(answer), kept: [] };
    return this.clientSideFields ? withRemovals(plan, this.predicted(draft, next, last)) : plan;
  }

  private predicted(draft: Draft, next: ManifestWithSecrets, last: ManifestWithSecrets | undefined): ObjectPlan {
    const plan = { ...draft.describe(), kept: [] };
    const defaults = this.ownedDefaults(last ?? next);
    // Server-side apply leaves a dropped field in place while another manager owns it.
    const staysOwned = ({ after, manager }: Change) => after === undefined && manager !== undefined;
    return withChanges(
      plan,
      this.realChanges(plan, next)
        .filter((change) => change.cause === "drift" || !staysOwned(change))
        .filter(({ path, after }) => after !== undefined || !defaults.has(path)),
    );
  }

  /** The live object with only the record of the provider's plain creates and updates, if it made any. */
  private get clientSideFields(): KubeDocument | undefined {
    const managedFields = this.live.metadata.managedFields?.filter(
      ({ manager, operation }) => manager === FIELD_MANAGER && operation === "Update",
    );
    return managedFields?.length ? { ...this.live, metadata: { ...this.live.metadata, managedFields } } : undefined;
  }

  /** A plain create owns the server's defaults too. The merge takes those for fields that the program has dropped. */
  private ownedDefaults(declared: ManifestWithSecrets): Set<string> {
    const live = this.clientSideFields;
    if (!live) return new Set();
    const unedited = new Draft(this.normalized(declared), this.applied(declared), live, NO_RULES.for(refOf(live)));
    return new Set(
      unedited
        .describe()
        .changes.filter(isDropped)
        .map(({ path }) => path),
    );
  }

  /** How the live object departs from `declared` under the stack's rules. Autoscalers are looked up in `cluster`. */
  async underRules(declared: ManifestWithSecrets, settings: Settings, cluster?: Cluster): Promise<ObjectPlan> {
    // The provider removes no undeclared value, and to a patch most of the object is undeclared.
    const undeclared = isPatch(this.resource) || settings.undeclared === "keep" ? "keep" : "report";
    const rules = new RuleSet({ ...combine(settings), undeclared, revertManagers: [] });
    const [desired, last] = [this.normalized(declared), this.applied(declared)];
    const draft = cluster
      ? await draftFor(cluster, rules, desired, this.live, last)
      : new Draft(desired, last, this.live, rules.for(refOf(this.live)));
    const plan = draft.describe();
    // What a Patch resource sets is declared too.
    const kept = plan.kept.filter(({ manager = "" }) => !PROVIDER_MANAGER.test(manager) && manager !== FIELD_MANAGER);
    // Nothing was edited here, so what looks dropped is a default that the provider owns.
    const changes = this.realChanges(plan, declared).filter(
      (change) => !isDropped(change) && !PROVIDER_MANAGER.test(change.manager ?? ""),
    );
    return withChanges({ ...plan, kept }, changes);
  }

  private normalized({ manifest, secrets }: ManifestWithSecrets) {
    const copy = structuredClone(manifest);
    for (const path of this.resource.ignoreChanges ?? []) copyLiveValue(copy, this.live, parsePropertyPath(path));
    return normalize({ manifest: copy, secrets }, this.live.metadata.namespace);
  }

  private applied(document: ManifestWithSecrets): Applied {
    const { manifest, secrets } = this.normalized(document);
    return { declared: manifest, secrets, verbatim: true };
  }

  /** Without what only looks like drift: the server's own spelling of a value, and the values that it never stored. */
  private realChanges({ changes }: ObjectPlan, declared: ManifestWithSecrets): Change[] {
    const drifted = changes.filter(({ cause }) => cause === "drift");
    if (drifted.length === 0) return changes;
    const atLastUp =
      this.stored &&
      new Draft(this.normalized(declared), this.applied(declared), this.stored, NO_RULES.for(refOf(this.live)));
    const neverStored = new Set(
      atLastUp
        ?.describe()
        .changes.filter(({ before }) => before === undefined)
        .map(({ path }) => path),
    );
    const tracked = (this.live.metadata.managedFields ?? []).length > 0;
    const isReal = ({ path, before, manager }: Change) =>
      before === undefined ? !neverStored.has(path) : manager !== undefined || !tracked;
    return changes.filter((change) => change.cause !== "drift" || isReal(change));
  }
}

/**
 * The provider takes over the fields of its own plain create only in a real update. Until then they have two owners, so
 * its dry run keeps those that the update removes.
 */
function withRemovals(answered: ObjectPlan, predicted: ObjectPlan): ObjectPlan {
  const isNew = ({ path }: Change) => !answered.changes.some((change) => change.path === path);
  // A list that is shown whole loses items too.
  const shrinks = ({ cause, before, after }: Change) =>
    cause === "program" && Array.isArray(before) && Array.isArray(after) && after.length < before.length;
  const removals = predicted.changes.filter((change) => (isDropped(change) || shrinks(change)) && isNew(change));
  if (removals.length === 0) return answered;
  const rolls = answered.rollout !== true && removals.some(({ rollout }) => rollout);
  const rollout = rolls ? predicted.rollout : answered.rollout;
  return { ...answered, action: "update", rollout, changes: [...answered.changes, ...removals] };
}

function withChanges(plan: ObjectPlan, changes: Change[]): ObjectPlan {
  const causeRemoved = plan.changes.some(({ rollout }) => rollout) && !changes.some(({ rollout }) => rollout);
  const quiet = causeRemoved || changes.length === 0;
  return {
    ...plan,
    changes,
    action: changes.length > 0 ? "update" : "none",
    ...(quiet && { rollout: false, rolloutReason: undefined }),
  };
}
