// Plans changes to an object that is someone else's.
export { PatchLedger } from "./ledger";
export { patchIn, PlannedPatch } from "./planned-patch";
