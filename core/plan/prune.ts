// Decides what becomes of objects that a program no longer declares.
import { isApiError } from "../kube/errors";
import type { Reading } from "../kube/reader";
import { referencesIn } from "../kinds/references";
import { throwIfAny } from "../model/errors";
import { groupBy } from "../model/group";
import { isHeld } from "../model/marks";
import { keyOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { emptyPlan, withNote } from "../model/plan";
import type { ObjectPlan } from "../model/plan";
import type { ObjectRecord } from "../model/state";
import { destructionProblem, stillOurs } from "./ownership";
import type { ClusterSession } from "./run";
import type { Scope } from "./scope";

export interface Drop {
  readonly scope: Scope;
  readonly record: ObjectRecord;
  /** Absent if it could not be read. */
  readonly live?: KubeDocument;
  /** Old hashed config that has to stay for now. */
  readonly lingers: boolean;
}

/** Whatever can start a pod: `kubectl rollout undo` goes back to a ReplicaSet or a ControllerRevision. */
const USERS = [
  { apiVersion: "v1", kind: "Pod" },
  { apiVersion: "batch/v1", kind: "Job" },
  { apiVersion: "batch/v1", kind: "CronJob" },
  { apiVersion: "apps/v1", kind: "ReplicaSet" },
  { apiVersion: "apps/v1", kind: "ControllerRevision" },
];

/** The config that something in the namespace refers to, as `kind/name`. Undefined if we may not look. */
async function configInUse(
  { cluster }: ClusterSession,
  namespace: string | undefined,
): Promise<Set<string> | undefined> {
  try {
    const users = await Promise.all(USERS.map((type) => cluster.list(type, { namespace })));
    return new Set(
      users
        .flat()
        .flatMap(referencesIn)
        .map(({ kind, name }) => `${kind}/${name}`),
    );
  } catch (error) {
    if (isApiError(error) && error.code === 403) return undefined;
    throw error;
  }
}

/** Old hashed config is looked at only when the set changes anyway, so the plan after an up is empty. */
export async function findDrops(
  scope: Scope,
  records: readonly ObjectRecord[],
  readings: Map<string, Reading> | undefined,
  setChanges: boolean,
): Promise<Drop[]> {
  const present = records.flatMap((record) => {
    const reading = readings?.get(keyOf(record.ref));
    if (!readings || isApiError(reading))
      return record.dropped && scope.run.preview ? [] : [{ record, live: undefined }];
    return reading && stillOurs(reading, record, scope.marks)
      ? [{ record, live: reading as KubeDocument | undefined }]
      : [];
  });
  const drops = groupBy(present, ({ record }) => record.ref.namespace ?? "").map(async (group) => {
    const look = setChanges && scope.session && group.some(({ record }) => record.hashed);
    const used = look ? await configInUse(scope.session!, group[0]!.record.ref.namespace) : undefined;
    return group.map(({ record, live }) => {
      const lingers = record.hashed === true && (used?.has(`${record.ref.kind}/${record.ref.name}`) ?? true);
      return { scope, record, live, lingers };
    });
  });
  return (await Promise.all(drops)).flat();
}

export interface Verdict {
  readonly drop: Drop;
  readonly plan: ObjectPlan;
  readonly act?: "delete" | "release";
  readonly problem?: string;
}

/** Call this once every resource has made its claims: an object that another one declares is moving, not going. */
export function judge(drops: readonly Drop[]): Verdict[] {
  return drops.flatMap((drop): Verdict[] => {
    const { scope, record, live } = drop;
    const { ref } = record;
    if (scope.session?.site.claims.has(keyOf(ref))) return [];
    if (live && isHeld(live))
      return [
        {
          drop,
          plan: withNote(
            { ...emptyPlan(ref), held: true },
            "It is no longer declared, and will be deleted once the hold is lifted.",
          ),
        },
      ];
    if (scope.rules.for(ref).option("retain") ?? record.retain) {
      return [
        {
          drop,
          act: "release",
          plan: withNote(emptyPlan(ref), "It is no longer declared. It is retained, and will not be managed any more."),
        },
      ];
    }
    if (drop.lingers) return [];
    const plan = { ...emptyPlan(ref, "delete"), ...(!live && { unverified: "it could not be read" }) };
    return [
      { drop, act: "delete", plan, problem: destructionProblem(scope, live ?? record.applied.declared, "deleted") },
    ];
  });
}

/** Shows the verdicts on one resource's objects, and stops the run if any is refused. */
export function announce(verdicts: readonly Verdict[]): void {
  const scope = verdicts[0]?.drop.scope;
  scope?.run.host.report({
    plans: verdicts.map(({ plan }) => plan),
    claimed: [],
    cluster: scope.session?.cluster.client.id.server,
  });
  throwIfAny(verdicts.flatMap(({ problem }) => problem ?? []));
}
