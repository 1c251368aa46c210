export { planLines, printable } from "./lines";
export { COMMENT_LIMIT, renderMarkdown } from "./markdown";
export type { Origin } from "./markdown";
export { GATES, gravestFirst, hasChanges, plural } from "./report";
export type { Gate, Report } from "./report";
export { suggestedConfig } from "./suggestions";
export { renderText, usesColour } from "./text";
