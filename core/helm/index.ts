// Renders charts, and plans their releases and hooks.
export { planCleanUp, planStart, readLeftover } from "./hooks/hooks";
export type { FinishedHook, HookPhase, Phase, PhasedPlan } from "./hooks/hooks";
export { withDeleteHooks } from "./hooks/uninstall";
export { collectReleases } from "./render/collect";
export { readChart } from "./render/read-chart";
