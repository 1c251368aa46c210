// Joins changed ConfigMaps and Secrets to the workloads that Reloader restarts for them.
import { isConfig, isJob, quirksOf } from "../../kinds/kinds";
import { issuedSecretOf } from "../../kinds/operators";
import { readinessOf } from "../../kinds/readiness";
import { pausePeriodOf, reloadsFor, RUNS_ON_RELOAD, usesReloader } from "../../kinds/reloader";
import { followsTemplate } from "../../merge/rollout";
import type { ChangeSet, WaitOperation } from "../../model/change-set";
import { marksOf } from "../../model/marks";
import { describeRef, keyOf, refOf } from "../../model/object";
import type { KubeDocument, Type } from "../../model/object";
import { changesSpec, emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { UNKNOWN_TEXT } from "../../secrets/redact";
import { describeKinds } from "./indirect-rollouts";
import { waitOptions } from "../object/operations";
import { NamespaceWorkloads } from "./namespace-workloads";
import { keepsOldValues } from "./old-values";
import type { ObjectChange, Scope } from "../scope";
import { decideWait } from "../waves";

export interface ChangedConfig {
  readonly object: KubeDocument;
  /** False if its only changes are to values that are not known yet. */
  readonly certain: boolean;
}

/** A workload with Reloader's annotations. */
interface Watcher {
  readonly live: KubeDocument;
  /** What it is after this up. */
  readonly next: KubeDocument;
  /** With these two, a resource of this run declares it. */
  readonly plan?: ObjectPlan;
  readonly scope?: Scope;
}

/** Reloader compares a hash of the data, and by default ignores a create. */
export function changesConfig(plan: ObjectPlan): boolean {
  const changesData = plan.changes.some(({ path }) => /^(data|binaryData)\b/.test(path));
  return isConfig(plan) && changesData && ["update", "adopt"].includes(plan.action);
}

const notListed = (types: Type[]) => `no permission to list ${describeKinds(types)}, which Reloader may restart`;

/** Whether the change of this config makes the workload's pods roll, or a Job run. */
function effectOf({ live, next }: Watcher, { object, certain }: ChangedConfig): ObjectPlan["rollout"] {
  if (!RUNS_ON_RELOAD[live.kind] && !followsTemplate(live, next)) return false;
  // Config is written first, so Reloader may see the workload before or after this up changes what it watches.
  const [before, after] = [reloadsFor(live, object), reloadsFor(next, object)];
  if (!before && !after) return false;
  return (before && after && certain) || "unknown";
}

function withCauses(plan: ObjectPlan, watcher: Watcher, causes: readonly ChangedConfig[]): ObjectPlan {
  const certain = causes.some((config) => effectOf(watcher, config) === true);
  const isRace = !certain && causes.some((config) => config.certain);
  const pause = pausePeriodOf(watcher.next);
  const reloaded: ObjectPlan = {
    ...plan,
    rollout: plan.rollout === true || certain || "unknown",
    reloadedBy: causes.map(({ object }) => describeRef(refOf(object))),
    rolloutReason:
      plan.rolloutReason ??
      (isRace && !plan.rollout ? "what Reloader watches changes in the same up" : RUNS_ON_RELOAD[plan.kind]),
  };
  return pause ? withNote(reloaded, `Reloader pauses it for ${pause.text} before it rolls.`) : reloaded;
}

/** The plan of a workload whose annotations stay as they are, with the restart that these changes bring about, if any. */
export function withReloads(plan: ObjectPlan, workload: KubeDocument, configs: readonly ChangedConfig[]): ObjectPlan {
  const watcher = { live: workload, next: workload };
  const causes = usesReloader(workload) ? configs.filter((config) => effectOf(watcher, config)) : [];
  return causes.length > 0 ? withCauses(plan, watcher, causes) : plan;
}

/** Config and workloads may be in different resources, planned in any order, so this lasts for a run. */
export class ReloadTracker {
  private readonly configs = new Map<string, ChangedConfig>();
  private readonly watchers = new Map<string, Watcher>();
  /** Each workload as it was when config that it watches was last planned, and so not yet written. */
  private readonly beforeReload = new Map<string, KubeDocument>();
  private readonly workloads = new NamespaceWorkloads();

  /** Adds the restarts to a resource's plans, with the plans of other resources' workloads, and a wave that awaits them. */
  async addTo<Planned extends { scope: Scope; changes: ObjectChange[]; changeSet: ChangeSet; changed: boolean }>(
    set: Planned,
  ): Promise<Planned> {
    const { scope, changes, changeSet } = set;
    const plans = new Map<string, ObjectPlan>();
    const rolling = new Set(changeSet.plans.filter(({ rollout }) => rollout === true).map(describeRef));
    const ownConfigs: ChangedConfig[] = [];
    for (const { target, plan } of changes.filter((change) => changesConfig(change.plan))) {
      const certain = plan.changes.some(({ after }) => after !== UNKNOWN_TEXT);
      const config = { object: target.normalized.manifest, certain };
      ownConfigs.push(config);
      plans.set(target.key, await this.withRestarts(scope, plan, config, rolling));
    }
    for (const { target, plan } of changes.filter((change) => changesSpec(change.plan))) {
      const secret = issuedSecretOf(target.normalized.manifest);
      const reason = secret && (await this.whyReissueMayRoll(scope, secret));
      if (reason) plans.set(target.key, { ...plan, rollout: "unknown", rolloutReason: reason });
    }

    // From here on nothing is awaited, so that of two resources planned together, the later one sees the earlier.
    for (const config of ownConfigs) this.configs.set(keyOf(refOf(config.object)), config);
    for (const { target, plan, live, expected: next = live } of changes) {
      if (!live || !next || !(usesReloader(live) || usesReloader(next))) continue;
      if (plan.action === "create" || (plan.action === "replace" && isJob(live))) this.watchers.delete(target.key);
      else this.watchers.set(target.key, { live, next, plan, scope });
    }
    if (this.configs.size === 0 && plans.size === 0) return set;

    const waits: WaitOperation[] = [];
    for (const [key, watcher] of this.watchers) {
      const causes = [...this.configs.values()].filter((config) => effectOf(watcher, config));
      const ownCauses = causes.filter((config) => ownConfigs.includes(config));
      if ((watcher.scope === scope ? causes : ownCauses).length === 0) continue;
      if (watcher.plan) plans.set(key, withCauses(watcher.plan, watcher, causes));
      if (ownCauses.length > 0 && !this.beforeReload.has(key)) this.beforeReload.set(key, watcher.live);
      for (const { object } of ownCauses) {
        const configPlan = plans.get(keyOf(refOf(object))) ?? emptyPlan(refOf(object));
        const restarts = [...(configPlan.restarts ?? []), describeRef(refOf(watcher.live))];
        plans.set(keyOf(configPlan), { ...configPlan, restarts });
      }
      if (causes.some((config) => effectOf(watcher, config) === true)) waits.push(...this.waitFor(scope, key, watcher));
    }

    const ownKeys = new Set(changeSet.plans.map(keyOf));
    const others = [...plans.values()].filter((plan) => !ownKeys.has(keyOf(plan)));
    return {
      ...set,
      // Pulumi calls only a resource that has a change, and the wait needs that call.
      changed: set.changed || waits.length > 0,
      changeSet: {
        ...changeSet,
        plans: [...changeSet.plans.map((plan) => plans.get(keyOf(plan)) ?? plan), ...others],
        waves: waits.length > 0 ? [...changeSet.waves, waits] : changeSet.waves,
      },
    };
  }

  /** Looks for who watches a config in its namespace, and marks its plan if some kinds could not be listed. */
  private async withRestarts(
    scope: Scope,
    plan: ObjectPlan,
    { object }: ChangedConfig,
    rolling: ReadonlySet<string>,
  ): Promise<ObjectPlan> {
    if (!scope.session) return plan;
    const { workloads, unlisted } = await this.workloads.in(scope.session.cluster, plan.namespace);
    for (const live of workloads.filter(usesReloader)) {
      const key = keyOf(refOf(live));
      if (!this.watchers.get(key)?.plan) this.watchers.set(key, { live, next: live });
      if (reloadsFor(live, object)) this.beforeReload.set(key, live);
    }
    const unaware = workloads
      .filter((live) => keepsOldValues(live, plan) && !reloadsFor(live, object))
      .map((live) => describeRef(refOf(live)))
      .filter((name) => !rolling.has(name));
    if (unaware.length > 0) plan = { ...plan, keepOldValues: unaware };
    if (unlisted.length === 0) return plan;
    return { ...plan, rollout: "unknown", rolloutReason: notListed(unlisted) };
  }

  /** Whether a changed Certificate is issued again is up to cert-manager, so the restart is neither certain nor awaited. */
  private async whyReissueMayRoll({ session }: Scope, secret: KubeDocument): Promise<string | undefined> {
    if (!session) return undefined;
    const { workloads, unlisted } = await this.workloads.in(session.cluster, secret.metadata.namespace);
    const watchers = workloads.filter((live) => effectOf({ live, next: live }, { object: secret, certain: false }));
    const names = watchers.map((live) => describeRef(refOf(live))).join(", ");
    if (names) return `Reloader restarts ${names} if cert-manager issues it again`;
    return unlisted.length > 0 ? notListed(unlisted) : undefined;
  }

  private waitFor(scope: Scope, key: string, { live, next, plan, scope: declarer }: Watcher): WaitOperation[] {
    const ref = refOf(live);
    if (quirksOf(live).startsJobs) return [];
    if (!declarer) {
      // Its own resource comes later and waits then. It may bring the image that the new config needs.
      if (marksOf(live).stack === scope.marks.stack) return [];
      // Someone else's workload that was broken already says nothing about this up.
      if (readinessOf(live).state !== "ready") return [];
    }
    const { rules, settings } = declarer ?? scope;
    if (!scope.settings.wait && declarer !== scope) return [];
    if (!decideWait(rules.for(ref).option("wait"), settings.wait, next)) return [];
    const { timeout, pods, criteria } = waitOptions(declarer ?? scope, ref, next);
    const wait = { key, ref, plan: plan ?? emptyPlan(ref), timeout, pods, criteria: declarer && criteria };
    return [{ verb: "wait", until: "ready", ...wait, beforeReload: this.beforeReload.get(key) ?? live }];
  }
}
