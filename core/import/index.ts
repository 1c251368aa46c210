// Manifests, or a chart's args, from what is live: `kubesteady import`.
export { writeNewFiles } from "./files";
export { importNamespace } from "./namespace";
export { importRelease } from "./release";
