// Carries out a ChangeSet.
export { applyChangeSet } from "./apply";
export type { PlanAgain } from "./context";
