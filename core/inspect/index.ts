// Answers questions about live objects, and writes nothing: `explain`, `rules` and `history`.
export type { Deployed, Inspected, RuleSources } from "./deployed";
export { explain } from "./explain";
export type { Question } from "./explain";
export { readHistory } from "./history";
export { isKindOf, notFound, parseObjectName } from "./object-name";
export type { ObjectName } from "./object-name";
export { rulesInUse } from "./rule-use";
