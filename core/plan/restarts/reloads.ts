// Joins changed ConfigMaps and Secrets to those who read them. For each reader there are three answers: a controller
// restarts it, which is predicted and awaited here; kubesteady does, in plan-restarts.ts; or it keeps the old values.
import { isConfig, isJob, quirksOf } from "../../kinds/kinds";
import { readinessOf } from "../../kinds/readiness";
import { pausePeriodOf, RUNS_ON_RELOAD } from "../../kinds/reloader";
import { hasRestarter, newRestarterOf, RELOADER, restarterOf } from "../../kinds/restarters";
import { secretsWrittenFor } from "../../kinds/secret-sources";
import { followsTemplate } from "../../merge/rollout";
import type { ChangeSet, WaitOperation } from "../../model/change-set";
import { groupBy } from "../../model/group";
import { isHeld, marksOf } from "../../model/marks";
import { describeRef, keyOf, refOf } from "../../model/object";
import type { KubeDocument, Type } from "../../model/object";
import { changesSpec, editsTemplate, emptyPlan, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import { waitOptions } from "../object/operations";
import type { ObjectChange, Scope } from "../scope";
import { decideWait } from "../waves";
import { changedConfigOf, changedKeysReadBy, readReaders, unlistedIn, workloadsIn } from "./config-change";
import type { ChangedConfig } from "./config-change";
import { describeKinds } from "./indirect-rollouts";
import { keepsOldValues, withOldTemplateNote } from "./old-values";
import { recordedReaders } from "./plan-restarts";

/** A workload that asks a controller to restart it. */
interface Watcher {
  readonly live: KubeDocument;
  /** What it is after this up. */
  readonly next: KubeDocument;
  /** With these two, a resource of this run declares it. */
  readonly plan?: ObjectPlan;
  readonly scope?: Scope;
}

/** A restart that the change of one config brings about, or may. */
interface Reload {
  readonly config: ChangedConfig;
  readonly restarter: string;
  readonly certain: boolean;
}

/** Whether it changes the data of a ConfigMap or a Secret in place. */
export function changesConfig(plan: ObjectPlan): boolean {
  const changesData = plan.changes.some(({ path }) => /^(data|binaryData)\b/.test(path));
  return isConfig(plan) && changesData && ["update", "adopt"].includes(plan.action);
}

const nameOf = (object: KubeDocument) => describeRef(refOf(object));
const notListed = (types: Type[]) => `no permission to list ${describeKinds(types)}, which Reloader may restart`;

/** Those of these changes that make the workload's pods roll, or a Job run. */
function reloadsOf({ live, next }: Watcher, configs: readonly ChangedConfig[]): Reload[] {
  if (!RUNS_ON_RELOAD[live.kind] && !followsTemplate(live, next)) return [];
  return configs.flatMap((config) => {
    // Config is written first, so the controller may see the workload before or after this up changes what it watches.
    const [before, after] = [restarterOf(live, config), restarterOf(next, config)];
    const restarter = before ?? after;
    return restarter ? { config, restarter, certain: before === after && config.certain } : [];
  });
}

/** For a plan's `restarter`. */
function restartersIn(names: readonly string[]): string | undefined {
  const text = [...new Set(names)].join(" or ");
  return text === RELOADER ? undefined : text;
}

function withCauses(plan: ObjectPlan, watcher: Watcher, reloads: readonly Reload[]): ObjectPlan {
  const certain = reloads.some((reload) => reload.certain);
  const isRace = !certain && reloads.some(({ config }) => config.certain);
  const restarter = restartersIn(reloads.map((reload) => reload.restarter));
  const name = restarter ?? RELOADER;
  const reloaded: ObjectPlan = {
    ...plan,
    rollout: plan.rollout === true || certain || "unknown",
    reloadedBy: reloads.map(({ config }) => nameOf(config.object)),
    restarter,
    rolloutReason:
      plan.rolloutReason ??
      (isRace && !plan.rollout ? `what ${name} watches changes in the same up` : RUNS_ON_RELOAD[plan.kind]),
  };
  const pause = restarter === undefined && pausePeriodOf(watcher.next);
  if (pause) return withNote(reloaded, `Reloader pauses it for ${pause.text} before it rolls.`);
  const twice = `It may roll twice: ${name} restarts it when its config is written, and its pod template changes too.`;
  return plan.changes.some(({ rollout }) => rollout) ? withNote(reloaded, twice) : reloaded;
}

/** The plan of a workload whose annotations stay as they are, with the restart that these changes bring about, if any. */
export function withReloads(plan: ObjectPlan, workload: KubeDocument, configs: readonly ChangedConfig[]): ObjectPlan {
  const watcher = { live: workload, next: workload };
  const reloads = reloadsOf(watcher, configs);
  return reloads.length > 0 ? withCauses(plan, watcher, reloads) : plan;
}

/** What a workload's own write leads to, beyond what its pod template shows. */
function withOwnEffects(change: ObjectChange): ObjectPlan {
  const { live, expected } = change;
  const plan = withOldTemplateNote(change);
  const restarter = live && expected && followsTemplate(live, expected) && newRestarterOf(live, expected);
  if (!restarter || plan.rollout !== false) return plan;
  return {
    ...plan,
    rollout: "unknown",
    rolloutReason: `${restarter} stamps the pod template of a workload that opts in`,
  };
}

/** Whether a changed resource leads to a new Secret is up to its operator, so the restart is neither certain nor awaited. */
async function whyNewSecretMayRoll({ session }: Scope, source: KubeDocument, object: KubeDocument): Promise<string[]> {
  if (!session) return [];
  const graph = await readReaders(session, object.metadata.namespace);
  const watchers = workloadsIn(graph).flatMap((live) =>
    reloadsOf({ live, next: live }, [{ object, source, certain: false }]).map(({ restarter }) => ({ live, restarter })),
  );
  const condition = source.kind === "Certificate" ? "cert-manager issues it again" : "its Secret changes";
  const reasons = groupBy(watchers, ({ restarter }) => restarter).map(
    (group) => `${group[0].restarter} restarts ${group.map(({ live }) => nameOf(live)).join(", ")} if ${condition}`,
  );
  const unlisted = unlistedIn(graph);
  return reasons.length > 0 || unlisted.length === 0 ? reasons : [notListed(unlisted)];
}

interface Planned {
  readonly scope: Scope;
  readonly changes: ObjectChange[];
  readonly changeSet: ChangeSet;
  readonly changed: boolean;
}

/** Config and workloads may be in different resources, planned in any order, so this lasts for a run. */
export class ReloadTracker {
  private readonly configs = new Map<string, ChangedConfig>();
  private readonly watchers = new Map<string, Watcher>();
  /** Each workload as it was when config that it watches was last planned, and so not yet written. */
  private readonly beforeReload = new Map<string, KubeDocument>();

  /** Adds the restarts to a resource's plans, with the plans of other resources' workloads, and a wave that awaits them. */
  async addTo<Resource extends Planned>(set: Resource): Promise<Resource> {
    const { scope, changes, changeSet } = set;
    const plans = new Map(changeSet.plans.filter(({ hook }) => !hook).map((plan) => [keyOf(plan), plan]));
    const ownConfigs: ChangedConfig[] = [];
    for (const given of changes.filter(({ plan }) => plan.action !== "none")) {
      const change = { ...given, plan: plans.get(keyOf(given.plan)) ?? given.plan };
      const config = changedConfigOf(change);
      // Nobody can have started with an object that is made for the first time, and Reloader ignores a create.
      if (config?.isFirst) continue;
      if (config) ownConfigs.push(config);
      const plan = config ? await this.withReaders(scope, change.plan, config, plans) : withOwnEffects(change);
      const source = change.target.normalized.manifest;
      const secrets = changesSpec(plan) ? secretsWrittenFor(source) : [];
      const reasons = (await Promise.all(secrets.map((one) => whyNewSecretMayRoll(scope, source, one)))).flat();
      plans.set(
        keyOf(plan),
        reasons.length > 0 ? { ...plan, rollout: "unknown", rolloutReason: reasons.join("; ") } : plan,
      );
    }

    // From here on nothing is awaited, so that of two resources planned together, the later one sees the earlier.
    for (const config of ownConfigs) this.configs.set(keyOf(refOf(config.object)), config);
    for (const { target, plan, live, expected: next = live } of changes) {
      if (!live || !next || !(hasRestarter(live) || hasRestarter(next))) continue;
      if (plan.action === "create" || (plan.action === "replace" && isJob(live))) this.watchers.delete(target.key);
      else this.watchers.set(target.key, { live, next, plan: plans.get(target.key) ?? plan, scope });
    }

    const waits: WaitOperation[] = [];
    for (const [key, watcher] of this.watchers) {
      if (watcher.scope !== scope && ownConfigs.length === 0) continue;
      const reloads = reloadsOf(watcher, [...this.configs.values()]);
      const own = reloads.filter(({ config }) => ownConfigs.includes(config));
      if ((watcher.scope === scope ? reloads : own).length === 0) continue;
      if (watcher.plan) plans.set(key, withCauses(plans.get(key) ?? watcher.plan, watcher, reloads));
      if (own.length > 0 && !this.beforeReload.has(key)) this.beforeReload.set(key, watcher.live);
      for (const { config, restarter } of own) {
        const plan = plans.get(keyOf(refOf(config.object))) ?? emptyPlan(refOf(config.object));
        const earlier = plan.restarts ? (plan.restarter ?? RELOADER).split(" or ") : [];
        const restarts = [...(plan.restarts ?? []), nameOf(watcher.live)];
        plans.set(keyOf(plan), { ...plan, restarts, restarter: restartersIn([...earlier, restarter]) });
      }
      // kubesteady awaits the restarts that it would otherwise make itself.
      const declared = plans.get(key);
      const isOurs = declared?.restartedFor && !editsTemplate(declared);
      if (isOurs || !reloads.some(({ certain }) => certain)) continue;
      const restarter = restartersIn(reloads.map((reload) => reload.restarter));
      waits.push(...this.waitFor(scope, key, watcher).map((wait) => ({ ...wait, plan: { ...wait.plan, restarter } })));
    }

    const ownKeys = new Set(changeSet.plans.map(keyOf));
    const others = [...plans.values()].filter((plan) => !ownKeys.has(keyOf(plan)));
    return {
      ...set,
      // Pulumi calls only a resource that has a change, and the wait needs that call.
      changed: set.changed || waits.length > 0,
      changeSet: {
        ...changeSet,
        plans: [...changeSet.plans.map((plan) => (plan.hook ? plan : (plans.get(keyOf(plan)) ?? plan))), ...others],
        waves: waits.length > 0 ? [...changeSet.waves, waits] : changeSet.waves,
      },
    };
  }

  /** Looks for who reads a config in its namespace, and says in its plan who does not restart, or could not be listed. */
  private async withReaders(
    scope: Scope,
    plan: ObjectPlan,
    config: ChangedConfig,
    beside: ReadonlyMap<string, ObjectPlan>,
  ): Promise<ObjectPlan> {
    if (!scope.session) return plan;
    const graph = await readReaders(scope.session, plan.namespace);
    const workloads = workloadsIn(graph);
    for (const live of workloads.filter(hasRestarter)) {
      const key = keyOf(refOf(live));
      if (!this.watchers.get(key)?.plan) this.watchers.set(key, { live, next: live });
      if (restarterOf(live, config)) this.beforeReload.set(key, live);
    }
    const recorded = await recordedReaders(scope, config);
    const isRestartedByUs = async (live: KubeDocument) => {
      const { owner = "" } = marksOf(live);
      const own = beside.get(keyOf(refOf(live)));
      if (own) return own.restartedFor !== undefined && own.rollout !== false;
      const follows = followsTemplate(live, live) && !isHeld(live);
      return follows && recorded.some((one) => nameOf(one) === nameOf(live)) && !(await scope.stack.leavesOut(owner));
    };
    const [restarting, stale]: [KubeDocument[], KubeDocument[]] = [[], []];
    const users = new Set(graph.usersOf(plan).map(({ object }) => object));
    for (const live of workloads.filter((one) => users.has(one) && changedKeysReadBy(one, config))) {
      if (reloadsOf({ live, next: live }, [config]).length > 0) continue;
      if (await isRestartedByUs(live)) restarting.push(live);
      else if (beside.get(keyOf(refOf(live)))?.rollout !== true && keepsOldValues(live, config)) stale.push(live);
    }
    const couldOptIn = (live: KubeDocument) =>
      marksOf(live).stack === scope.marks.stack &&
      quirksOf(live).rolling?.(live) &&
      !recorded.some((one) => nameOf(one) === nameOf(live)) &&
      !scope.settings.restartOnConfigChange &&
      scope.rules.for(refOf(live)).option("restartOnConfigChange") === undefined;
    const unlisted = config.isNew ? [] : unlistedIn(graph);
    return {
      ...plan,
      ...(restarting.length > 0 && { restartingReaders: restarting.map(nameOf) }),
      ...(stale.length > 0 && { keepOldValues: stale.map(nameOf) }),
      ...(stale.some(couldOptIn) && { offer: { restartOnConfigChange: true } }),
      ...(unlisted.length > 0 && { rollout: "unknown", rolloutReason: notListed(unlisted) }),
    };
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
