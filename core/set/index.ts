// Plans one Pulumi resource: its objects and Helm releases, its removal and its drift.
export { Replanner } from "./again";
export { planDrift, planLastUp } from "./drift";
export { planProgram } from "./program";
export type { ProgramPlan } from "./program";
export { Prune } from "./prune";
export { findStrays } from "./strays";
export { refresh } from "./refresh";
export { planResourceRemoval } from "./removal";
