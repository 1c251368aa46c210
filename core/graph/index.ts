// What owns and what uses what.
export type { PlannedUse } from "./needs";
