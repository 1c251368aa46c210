// Whether an object's pods are well, and why not.
export { readHealth } from "./health";
export type { Health } from "./health";
export { PodReader } from "./reader";
