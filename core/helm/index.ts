// Renders charts, and plans their releases and hooks.
export { isSkippedHook, skippedHookPlan } from "./hooks/skipped";
export type { WithHooks } from "./hooks/uninstall";
export { collectReleases } from "./render/collect";
export { readChart } from "./render/read-chart";
