// Answers questions about live objects, and writes nothing: `status`, `explain`, `rules` and `history`.
export type { ObjectStatus, ResourceStatus } from "../model/status";
export type { Deployed, Inspected, RuleSources } from "./deployed";
export { explain } from "./explain";
export type { Question } from "./explain";
export { readHistory } from "./history";
export { isKindOf, notFound, parseObjectName } from "./object-name";
export type { ObjectName } from "./object-name";
export { rulesInUse } from "./rule-use";
export { chartsOf, readResource, StatusReader } from "./status";
export type { ReadResource } from "./status";
