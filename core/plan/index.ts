// Plans a set of objects, its removal and its drift.
export { Replanner } from "./again";
export { planDrift, planLastUp } from "./drift";
export { draftFor } from "./object/draft-for";
export { predictUpdate } from "./object/predict";
export { planProgram } from "./program";
export type { ProgramPlan } from "./program";
export { refresh } from "./refresh";
export { planRemovals } from "./removal/plan";
export { Prune } from "./removal/prune";
export { planResourceRemoval } from "./removal/resource";
export { changesConfig, ReloadTracker, withReloads } from "./restarts/reloads";
export { isOnline } from "./scope";
export type { Declaration, KindDefinition, OnlineScope, RunningStack, Scope } from "./scope";
