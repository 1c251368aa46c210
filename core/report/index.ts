// Plans as text, Markdown and JSON.
export { unapproved } from "./approval";
export type { ApprovedObject } from "./approval";
export { conceal } from "./conceal";
export { printable } from "./line";
export { renderMarkdown } from "./markdown";
export type { Origin } from "./markdown";
export { stopsPods } from "./pods";
export { GATES, gravestFirst, hasChanges, withoutRestartedReaders } from "./report";
export type { Gate, PolicyViolation, Report, ReportedObject, ResourceStep } from "./report";
export { suggestedConfig } from "./suggestions";
export { renderDiagnostics, renderText, usesColour } from "./text";
export { plural } from "./words";
