// What a reader is shown of each object, and what goes beyond that.
export { describeEscalation, effectsOf, Shown } from "./graver";
export type { Effect, ShownPlan } from "./graver";
export { isUnnamed, JoinedPlans } from "./join";
