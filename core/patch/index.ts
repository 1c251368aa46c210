// Plans changes to an object that is someone else's.
export { PatchWrite } from "./change-set";
export { declaredValues, emptyPatchPlan, patchTarget, planPatch, recordedTarget, recordPatch } from "./plan";
export type { PatchChange } from "./plan";
export type { PatchRequest } from "./request";
