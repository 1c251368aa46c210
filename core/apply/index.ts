// Carries out a ChangeSet.
export { applyChangeSet } from "./apply";
export { escalationProblem } from "./compare";
export type { ApplyContext } from "./context";
