// Renders charts, and plans their releases and hooks.
export type { WithHooks } from "./hooks/uninstall";
export { collectReleases } from "./render/collect";
export { readChart } from "./render/read-chart";
