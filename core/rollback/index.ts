// Plans the way back from a failed up.
export { withIrreversible } from "./mark";
export { planPatchBack, whyPatchStays } from "./patch";
export { Rollback } from "./plan";
export type { FailedUp } from "./plan";
export { planRestartsBack } from "./restarts";
export { stateAfter, summarizeRollback } from "./result";
