// Plans as text, Markdown and JSON.
export { describeUnapproved } from "./approval";
export { conceal, concealValues } from "./conceal";
export { explanationLines } from "./explanation";
export { historyLines } from "./history";
export { printable } from "./line";
export type { Line } from "./line";
export { renderMarkdown } from "./markdown";
export type { Origin } from "./markdown";
export { GATES, gravestFirst, hasChanges, withoutRestartedReaders } from "./report";
export type { Gate, PolicyViolation, Report, ReportedObject, ResourceStep } from "./report";
export { RULE_GATES, ruleUseLines } from "./rule-use";
export type { RuleGate } from "./rule-use";
export { suggestedConfig } from "./suggestions";
export { renderDiagnostics, renderLines, renderText, usesColour } from "./text";
export { plural } from "./words";
export { describeRollback } from "./rollback";
export { summarize } from "./summary";
