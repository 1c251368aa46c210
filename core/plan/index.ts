// Plans one object, and the removal of some.
export { draftFor } from "./object/draft-for";
export { predictUpdate } from "./object/predict";
export { planRemovals } from "./removal/plan";
export { changesConfig, ReloadTracker, withReloads } from "./restarts/reloads";
export { isOnline } from "./scope";
export type { Declaration, KindDefinition, OnlineScope, RunningStack, Scope } from "./scope";
