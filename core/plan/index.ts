// Plans a set of objects, its removal and its drift.
export { planDrift, planLastUp, withoutDryRun } from "./drift";
export { Replanner } from "./again";
export { draftFor } from "./object/draft-for";
export { readObjects, withTrueRefs } from "./read";
export { nextState } from "./next-state";
export { refresh } from "./refresh";
export type { RemovalCause } from "./removal/gate";
export { planRemovals } from "./removal/plan";
export { findInterruptedWrites, findUnrecorded } from "./removal/unrecorded";
export type { UnrecordedObject } from "./removal/unrecorded";
export { changesConfig, ReloadTracker, withReloads } from "./restarts/reloads";
export { isOnline } from "./scope";
export type { Declaration, KindDefinition, OnlineScope, Scope, StackView, Target } from "./scope";
export { definitionsIn, planSet, resolveSet } from "./set";
export type { SetPlan } from "./set-plan";
export { definitionIn } from "./targets";
