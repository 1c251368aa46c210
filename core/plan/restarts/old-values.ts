// Pods that go on as they are, though what they were made from has changed.
import { isActive } from "../../graph/graph";
import { quirksOf, replicasOf, updatesOnDelete } from "../../kinds/kinds";
import { groupKind } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { editsTemplate, withNote } from "../../model/plan";
import type { ObjectPlan } from "../../model/plan";
import type { ObjectChange } from "../scope";
import { changedKeysReadBy } from "./config-change";
import type { ChangedConfig } from "./config-change";

/** A running container never sees a new value in its environment, or in a file that is mounted with `subPath`. */
export function keepsOldValues(workload: KubeDocument, config: ChangedConfig): boolean {
  const hasPods = groupKind(workload) === "Pod" || (quirksOf(workload).rolling && replicasOf(workload) > 0);
  if (!hasPods || !isActive(workload) || config.isFirst) return false;
  // The kubelet stops following an immutable object, so its other files stay too.
  return changedKeysReadBy(workload, config, config.wasImmutable ? undefined : ["env", "subPath"]) !== undefined;
}

const ON_DELETE = "Its pods keep the old template until someone deletes them, since its update strategy is OnDelete.";

export function withOldTemplateNote({ plan, live, expected }: ObjectChange): ObjectPlan {
  const staysBehind = live && expected && updatesOnDelete(expected) && replicasOf(live) > 0 && replicasOf(expected) > 0;
  return staysBehind && plan.rollout === false && editsTemplate(plan) ? withNote(plan, ON_DELETE) : plan;
}
