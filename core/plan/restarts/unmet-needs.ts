// Finds the workloads whose next pod cannot start after this run, for want of an object or a key. Any later resource may
// still bring what is missing, so the answer is final only at the end of the program.
import { isActive } from "../../graph/graph";
import { usesOf } from "../../graph/uses";
import type { Use } from "../../graph/uses";
import { isBuiltin, isConfig, isJob, isStatefulSet, quirksOf } from "../../kinds/kinds";
import { secretsWrittenFor } from "../../kinds/secret-sources";
import { isApiError } from "../../kube/errors";
import type { Reading } from "../../kube/reader";
import { groupBy } from "../../model/group";
import { dig, hasUnknown, isObject, objectsIn, UNKNOWN, walk } from "../../model/json";
import type { Json } from "../../model/json";
import { marksOf } from "../../model/marks";
import { describeRef, keyOf, refOf } from "../../model/object";
import type { KubeDocument, Ref } from "../../model/object";
import { changesSpec, emptyPlan } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import type { ObjectChange, OnlineScope } from "../scope";
import { changedConfigOf, keysIn, readReaders, workloadsIn } from "./config-change";
import { nextOf } from "./ledger";

/** Kubernetes or OpenShift puts these in every namespace. */
const GIVEN = /^(ServiceAccount default|ConfigMap (kube-root-ca|openshift-service-ca)\.crt)$/;

/** What a pod cannot start without. It can without a pull secret, if its image needs none. */
function needsOf(workload: KubeDocument): Use[] {
  return usesOf(workload).filter(({ via, optional, ref }) => {
    const isRequired = !optional && (via === "env" || via === "volume" || via === "serviceAccount");
    return isRequired && !hasUnknown(ref.name) && !GIVEN.test(`${ref.kind} ${ref.name}`);
  });
}

const makesPods = (ref: Ref) => quirksOf(ref).runsPods ?? quirksOf(ref).startsJobs;

/** The names in an object that may be of something that its operator, its script or its permissions lead to. */
function namesMentionedBy(object: KubeDocument): string[] {
  const names: string[] = [];
  const collect = (part: Json | undefined) =>
    walk(part ?? null, (value) => void (typeof value === "string" && names.push(...value.split(/[^\w.-]+/))));
  if (!isBuiltin(object) && !makesPods(refOf(object))) collect(object.spec);
  if (object.kind === "Service" || object.kind === "Ingress") collect(object.metadata.annotations);
  for (const { command, args, env } of isJob(object)
    ? objectsIn(dig(object, "spec", "template", "spec", "containers"))
    : [])
    collect([command ?? null, args ?? null, ...objectsIn(env).map(({ value }) => value ?? null)]);
  const named = makesPods(refOf(object)) ? [] : usesOf(object).filter(({ via }) => via === "other");
  return [...names, ...named.map(({ ref }) => ref.name), ...secretsWrittenFor(object).map((one) => one.metadata.name)];
}

/** Operators name what they make after their resource, and a StatefulSet its claims after itself. */
const namesOthersAfterItself = (object: KubeDocument) =>
  (!isBuiltin(object) && !makesPods(refOf(object))) ||
  (isStatefulSet(object) && !!dig(object, "spec", "volumeClaimTemplates"));

/** A workload and one object that it needs. */
interface Suspect {
  readonly scope: OnlineScope;
  readonly workload: KubeDocument;
  readonly needed: Ref;
}

export class UnmetNeeds {
  /** By key, what each of its writers plans. */
  private readonly planned = new Map<string, ObjectChange[]>();
  private readonly readings = new Map<string, Reading>();
  private readonly hooks = new Set<string>();
  private readonly mentioned = new Set<string>();
  private readonly namesakes: KubeDocument[] = [];
  /** Objects whose mentions have not been looked at. Most previews never need them. */
  private unread: KubeDocument[] = [];
  private readonly hashed: { readonly ref: Ref; readonly resource: string }[] = [];
  /** By the key of what they need. */
  private readonly suspects = new Map<string, Suspect[]>();
  private readonly open = new Set<Suspect>();

  /** `plans` has those of the resource's hooks. It asks the cluster only about objects that change. */
  async add(scope: OnlineScope, resource: string, changes: readonly ObjectChange[], plans: readonly ObjectPlan[]) {
    for (const change of changes) {
      const { key, ref, desired } = change.target;
      this.planned.set(key, [...(this.planned.get(key) ?? []), change]);
      this.unread.push(nextOf(change));
      if (desired.hashed) this.hashed.push({ ref, resource });
      for (const suspect of this.suspects.get(key) ?? []) this.open.add(suspect);
    }
    for (const plan of plans.filter(({ hook }) => hook)) {
      this.hooks.add(keyOf(plan));
      if (isObject(plan.manifest)) this.unread.push(plan.manifest as KubeDocument);
    }
    const found = await Promise.all(changes.map((change) => this.suspectsOf(scope, change)));
    for (const suspect of found.flat()) {
      const key = keyOf(suspect.needed);
      if (!this.suspects.get(key)?.push(suspect)) this.suspects.set(key, [suspect]);
      this.open.add(suspect);
    }
    const unknown = found
      .flat()
      .filter(({ needed }) => !this.planned.has(keyOf(needed)) && !this.readings.has(keyOf(needed)));
    const reads = groupBy(unknown, ({ needed }) => keyOf(needed)).map(async ([{ needed }]) =>
      this.readings.set(keyOf(needed), await scope.session.reader.get(needed)),
    );
    await Promise.all(reads);
  }

  /** As far as the resources that have been planned so far go. */
  plans(): ObjectPlan[] {
    const lacking = [...this.open].flatMap((suspect) => {
      const reasons = this.whatIsMissing(suspect);
      if (reasons.length === 0) this.open.delete(suspect);
      // One of the stack's own that no resource declares is about to be deleted.
      const { scope, workload } = suspect;
      const goes = marksOf(workload).stack === scope.marks.stack && !scope.stack.declarationOf(refOf(workload));
      return goes ? [] : reasons.map((reason) => ({ ref: refOf(workload), reason }));
    });
    return groupBy(lacking, ({ ref }) => keyOf(ref)).map((group) => ({
      ...emptyPlan(group[0].ref),
      cannotStart: [...new Set(group.map(({ reason }) => reason))],
    }));
  }

  private async suspectsOf(scope: OnlineScope, change: ObjectChange): Promise<Suspect[]> {
    const { target, plan, live } = change;
    if (plan.action === "none") return [];
    if (makesPods(target.ref) && (plan.action !== "update" || changesSpec(plan))) {
      const workload = nextOf(change);
      return needsOf(workload).map(({ ref }) => ({ scope, workload, needed: ref }));
    }
    const after = changedConfigOf(change)?.object;
    const kept = after && keysIn(after);
    if (!kept || [...keysIn(live)].every((key) => kept.has(key))) return [];
    const graph = await readReaders(scope.session, target.ref.namespace);
    const users = new Set(graph.usersOf(target.ref).map(({ object }) => object));
    const workloads = workloadsIn(graph).filter((one) => users.has(one) && isActive(one) && !isJob(one));
    return workloads.map((workload) => ({ scope, workload, needed: target.ref }));
  }

  private whatIsMissing({ scope, workload, needed }: Suspect): string[] {
    const key = keyOf(needed);
    const writes = (this.planned.get(keyOf(refOf(workload))) ?? []).filter(({ plan }) => plan.action !== "none");
    // Of several writers, any may be the one that lets go of it.
    const versions = writes.length > 0 ? writes.map(nextOf) : [workload];
    const usesIn = (version: KubeDocument) => needsOf(version).filter(({ ref }) => keyOf(ref) === key);
    const letsGo = writes.some(
      (write) => write.live && usesIn(write.live).length > 0 && usesIn(nextOf(write)).length === 0,
    );
    const uses = letsGo ? [] : versions.flatMap(usesIn);
    const [changes, reading] = [this.planned.get(key) ?? [], this.readings.get(key)];
    if (uses.length === 0 || this.hooks.has(key)) return [];
    if (changes.length === 0 && (isApiError(reading) || scope.stack.declarationOf(needed))) return [];
    if (changes.length === 0 && !reading) return this.mayBeMade(needed) ? [] : [this.describeMissing(needed)];
    if (!isConfig(needed)) return [];

    const befores = changes.length > 0 ? changes.map(({ live }) => live) : [reading as KubeDocument];
    const afters = changes.map((change) =>
      change.plan.action === "none" ? (change.live ?? nextOf(change)) : nextOf(change),
    );
    if (afters.some(({ data }) => data === UNKNOWN)) return [];
    const [keysBefore, keysAfter] = [befores.map(keysIn), afters.map(keysIn)];
    // An object that is declared without data is there for something else to fill.
    const isBlank = [...keysBefore, ...keysAfter].every((keys) => keys.size === 0);
    return uses.flatMap(({ namedKeys }) =>
      namedKeys.flatMap((name) => {
        const has = (keys: ReadonlySet<string>) => keys.has(name);
        const what = `the key ${name} of ${describeRef(needed)}`;
        if (keysBefore.some(has)) return keysAfter.every(has) ? [] : `they need ${what}, which this up removes`;
        if (keysAfter.some(has) || hasUnknown(name) || isBlank || this.mayBeMade(needed)) return [];
        return `they need ${what}, which has no such key`;
      }),
    );
  }

  private mayBeMade({ name, namespace }: Ref): boolean {
    for (const object of this.unread) {
      for (const mentioned of namesMentionedBy(object)) this.mentioned.add(mentioned);
      if (namesOthersAfterItself(object)) this.namesakes.push(object);
    }
    this.unread = [];
    const isNamesake = ({ metadata }: KubeDocument) =>
      (metadata.namespace ?? namespace) === namespace && name.includes(metadata.name);
    return this.mentioned.has(name) || this.namesakes.some(isNamesake);
  }

  private describeMissing(needed: Ref): string {
    const isItsHashedSelf = ({ ref }: { ref: Ref }) =>
      keyOf({ ...ref, name: ref.name.replace(/-\w{10}$/, "") }) === keyOf(needed);
    const hashed = this.hashed.find(isItsHashedSelf);
    const advice = hashed
      ? `. The resource "${hashed.resource}" gives it a hashed name, which only that resource's own workloads follow`
      : "";
    return `they need ${describeRef(needed)}, which does not exist and which no resource declares${advice}`;
  }
}
