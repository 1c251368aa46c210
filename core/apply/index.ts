// Carries out a ChangeSet.
export { Activity } from "./activity";
export { applyChangeSet } from "./apply";
export type { PlanAgain } from "./context";
export { EndedPods } from "./ended-pods";
