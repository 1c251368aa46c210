// What a stack runs, and whether it is healthy.
import { isClaim } from "../graph/owners";
import { readHealth } from "../health/health";
import type { Health } from "../health/health";
import { runsToEnd } from "../health/pod";
import { mayHavePods, PodReader } from "../health/reader";
import { CONTAINER_LISTS } from "../kinds/fields";
import { deletesItself, isConfig, isCrd } from "../kinds/kinds";
import { podCountsOf, podShortage } from "../kinds/pod-counts";
import { isPodSpec } from "../kinds/references";
import { isApiError } from "../kube/errors";
import { isLive } from "../kube/reader";
import type { Reading } from "../kube/reader";
import { normalize } from "../merge/normalize";
import { dig, objectsIn, walk } from "../model/json";
import type { Json } from "../model/json";
import { HOLD_ANNOTATION, isHeld } from "../model/marks";
import { keyOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import type { ObjectRecord, State } from "../model/state";
import type { ChartStatus, ObjectStatus } from "../model/status";
import { waitOptions } from "../plan/object/operations";
import { readObjects, withTrueRefs } from "../plan/read";
import type { OnlineScope } from "../plan/scope";
import { maskLiveValue } from "../secrets/plans";
import { Redactor } from "../secrets/redact";
import type { SecretSet } from "../secrets/secret-set";
import { pendingChanges } from "./deployed";
import { ConfigTimes, findNewerConfig } from "./stale";

/** One resource's objects, as the cluster has them. A Patch has a record here too. */
export interface ReadResource {
  readonly scope: OnlineScope;
  readonly state: State;
  readonly objects: { readonly record: ObjectRecord; readonly reading: Reading }[];
}

export async function readResource(scope: OnlineScope, stored: State): Promise<ReadResource> {
  const { patch } = stored;
  const patched = patch && {
    ref: patch.ref,
    uid: patch.uid,
    applied: { declared: patch.declared, secrets: patch.secrets },
  };
  const records = await withTrueRefs(scope.session, patched ? [patched] : stored.records);
  const readings = await readObjects(scope.session, stored.marks.stack, { ...stored, records });
  const objects = records.map((record) => ({ record, reading: readings.get(keyOf(record.ref)) }));
  // What has left the program still runs until it is pruned.
  return { scope, state: stored, objects: objects.filter(({ record, reading }) => !record.dropped || isLive(reading)) };
}

type HealthVerdict = Pick<ObjectStatus, "health" | "reason">;

function verdictOnAbsent({ applied, pending }: ObjectRecord): HealthVerdict {
  if (!deletesItself(applied.declared)) return { health: "unhealthy", reason: "it is missing from the cluster" };
  return pending ? { health: "unknown", reason: "it is gone, and was not seen to complete" } : { health: "healthy" };
}

/** A wait passes a paused Deployment and an unbound claim, since waiting would not help them. */
function verdictOnPassed(live: KubeDocument): HealthVerdict {
  const shortage = dig(live, "spec", "paused") === true ? podShortage(live) : undefined;
  if (shortage) return { health: "unhealthy", reason: `it is paused, and ${shortage}` };
  const phase = isClaim(live) ? dig(live, "status", "phase") : "Bound";
  if (phase === "Bound") return { health: "healthy" };
  return phase === "Lost"
    ? { health: "unhealthy", reason: "it has lost its volume" }
    : { health: "unknown", reason: "it has no volume yet" };
}

async function verdictOn(
  { session }: OnlineScope,
  live: KubeDocument,
  { readiness, broken }: Health,
): Promise<HealthVerdict> {
  if (readiness.state === "ready")
    return broken ? { health: "unhealthy", reason: "it is ready now, but its pods fail" } : verdictOnPassed(live);
  const { state, reason } = readiness;
  if (broken || state === "failed") return { health: "unhealthy", reason };
  if (state === "waiting") return { health: runsToEnd(live) ? "running" : "unhealthy", reason };
  const canReport = state === "unknown" || (await session.cluster.discovery.find(live))?.hasStatus;
  return canReport ? { health: "unknown", reason } : { health: "healthy" };
}

function imagesOf({ ref, applied }: ObjectRecord, live: KubeDocument, secrets: SecretSet): string[] {
  if (isConfig(ref) || isCrd(ref)) return [];
  const spec = applied.secrets ? new Redactor(ref, applied.secrets).value(["spec"], live.spec) : live.spec;
  const images = new Set<Json | undefined>();
  walk(spec, (podSpec) => {
    if (!isPodSpec(podSpec)) return;
    for (const { image } of CONTAINER_LISTS.flatMap((list) => objectsIn(podSpec[list]))) images.add(image);
  });
  return [...images].flatMap((image) => (image === undefined ? [] : `${maskLiveValue(secrets, ref, image)}`));
}

function postponedOf({ rules }: OnlineScope, record: ObjectRecord, live: KubeDocument, secrets: SecretSet) {
  const { ref, applied } = record;
  if (!applied.postponed) return [];
  const normalized = { ...normalize({ manifest: applied.declared }, ref.namespace), secrets: applied.secrets ?? [] };
  return pendingChanges(rules, { target: { ref, normalized, record }, live }).map((change) => ({
    ...change,
    before: maskLiveValue(secrets, ref, change.before),
  }));
}

const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined);

/** Looks at the objects of the resources that share a session, with one list for each kind and namespace. */
export class StatusReader {
  private readonly pods: PodReader;
  private readonly configTimes: ConfigTimes;

  /** `stack` has the resources of other sessions too, since one of them may have written the config. */
  constructor(
    session: OnlineScope["session"],
    stack: readonly ReadResource[],
    private readonly secrets: SecretSet,
  ) {
    const own = stack.filter(({ scope }) => scope.session === session).flatMap(({ objects }) => objects);
    const live = own.map(({ reading }) => reading).filter(isLive);
    const records = stack.flatMap(({ state }) => state.records);
    this.pods = new PodReader(session, live.filter(mayHavePods).length);
    this.configTimes = new ConfigTimes(session, live, new Map(records.map(({ uid, applied }) => [uid, applied])));
  }

  async statusOf(scope: OnlineScope, record: ObjectRecord, reading: Reading): Promise<ObjectStatus> {
    const { apiVersion, kind, namespace, name } = record.ref;
    const ref: Ref = { apiVersion, kind, namespace, name };
    if (isApiError(reading))
      return { ...ref, health: "unknown", reason: "there is no permission to read it", unreadable: true };
    if (!reading) return { ...ref, ...verdictOnAbsent(record) };

    const { secrets } = this;
    const mask = (text: string | undefined) => text && secrets.maskQuoted(text, keyOf(ref));
    const found = await readHealth(this.pods, reading, waitOptions(scope, ref, reading));
    const { health, reason } = await verdictOn(scope, reading, found);
    const { unread, ...newer } = await findNewerConfig(await this.lastingPodsOf(reading), this.configTimes);
    return {
      ...ref,
      health,
      reason: mask(reason),
      causes: health === "healthy" ? undefined : unlessEmpty(found.causes.flatMap((cause) => mask(cause) ?? [])),
      pods: podCountsOf(reading),
      images: unlessEmpty(imagesOf(record, reading, secrets)),
      ...newer,
      unread: unlessEmpty([...new Set([...found.unread, ...unread])]),
      hold: isHeld(reading) ? mask(reading.metadata.annotations?.[HOLD_ANNOTATION]) : undefined,
      postponed: unlessEmpty(postponedOf(scope, record, reading, secrets)),
    };
  }

  /** Those of every revision. A Job's pods are not meant to follow their config. */
  private async lastingPodsOf(live: KubeDocument): Promise<KubeDocument[]> {
    if (!mayHavePods(live) || runsToEnd(live)) return [];
    const { workloads } = await this.pods.see(live);
    return workloads.filter(({ object }) => !runsToEnd(object)).flatMap(({ pods, oldPods }) => [...pods, ...oldPods]);
  }
}

/** Earlier releases of kubesteady did not record the chart. Most charts put `name-version` into a label. */
function labelledChart(records: readonly ObjectRecord[], release: string): { name?: string; version?: string } {
  const labels = records.flatMap(({ applied: { chart, declared } }) =>
    chart?.release === release ? (declared.metadata.labels?.["helm.sh/chart"] ?? []) : [],
  );
  // Subcharts have labels of their own, and nothing says which is the parent's.
  const [, name, version] = (new Set(labels).size === 1 && /^(.+?)-(v?\d+\.\d+.*)$/.exec(labels[0] ?? "")) || [];
  return { name, version };
}

export function chartsOf({ releases = [], records }: State): ChartStatus[] {
  return releases.map(({ name: release, chart, pending }) => {
    const { name, version } = chart ?? labelledChart(records, release);
    return { release, chart: name, version, pending };
  });
}
