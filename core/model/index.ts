// The plain data that every other folder shares.
export { oneByOne } from "./change-set";
export type { RollbackSummary } from "./rollback";
export type { ChangeSet, Outcome } from "./change-set";
export { describeError, settleAll, throwIfAny, UserError } from "./errors";
export { groupBy } from "./group";
export { spansClusters } from "./inventory";
export type { Explanation, History, RulesInUse } from "./inspection";
export type { InterruptedResource, InventoryResource, StackInventory } from "./inventory";
export {
  dig,
  equal,
  field,
  hasUnknown,
  isContainer,
  isObject,
  MAX_DEPTH,
  setAt,
  setField,
  UNKNOWN,
  valueAt,
} from "./json";
export type { Json, JsonObject, Pointer } from "./json";
export { known, unknown } from "./known";
export type { Known, Unknown } from "./known";
export type { PulumiKubernetesObject } from "./pulumi-kubernetes";
export { FIELD_MANAGER, stackId } from "./marks";
export type { MadeHere } from "./marks";
export { describeRef, groupKind, keyOf, refOf } from "./object";
export type { KubeDocument, Ref } from "./object";
export { patchManager } from "./patch";
export type { PatchRecord } from "./patch";
export { describeDrift, emptyPlan, hasDrift, isNoteworthy, withNote } from "./plan";
export type { Change, Kept, ObjectPlan } from "./plan";
export { hasSecrets } from "./program";
export type { Desired, Program } from "./program";
export { hooksOn } from "./release";
export type { Release, ReleaseRecord } from "./release";
export type { Rule, RuleMatch, Settings } from "./settings";
export { isCertainlySameCluster, isSameCluster, writtenBy } from "./state";
export type { Access, Applied, ClusterId, PublicRecord, RecordedState, State } from "./state";
export { isSwitchedOn } from "./switches";
