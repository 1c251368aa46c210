// Renders charts, and plans their releases and hooks.
export { planHookAgain } from "./hooks/again";
export type { PlannedHook } from "./hooks/planned-hook";
export { withDeleteHooks } from "./hooks/uninstall";
export type { WithHooks } from "./hooks/uninstall";
export { collectReleases } from "./render/collect";
export { readChart } from "./render/read-chart";
