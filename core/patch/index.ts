// Plans changes to an object that is someone else's.
export { ownershipOperation } from "./ownership";
export { declaredValues, emptyPatchPlan, patchTarget, planPatch, recordedTarget, recordPatch } from "./plan";
export type { PatchChange, PatchRequest } from "./plan";
