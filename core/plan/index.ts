// Plans one object, and the removal of some.
export { draftFor } from "./object/draft-for";
export { predictUpdate } from "./object/predict";
export { planRemovals } from "./removal/plan";
export { RestartLedger } from "./restarts/ledger";
export type { Writer } from "./restarts/ledger";
export { Restarts } from "./restarts/make-restarts";
export type { RestartSteps } from "./restarts/make-restarts";
export { planRestarts } from "./restarts/plan-restarts";
export { changesConfig, ReloadTracker, withReloads } from "./restarts/reloads";
export { UnmetNeeds } from "./restarts/unmet-needs";
export { isOnline, plansOf } from "./scope";
export type { Declaration, KindDefinition, OnlineScope, RunningStack, Scope } from "./scope";
