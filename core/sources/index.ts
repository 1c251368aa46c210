export { requireSome, secretsUnder, toSources, unknownSource } from "./document";
export type { Source } from "./document";
export { readFiles } from "./files";
export { resolveHashes } from "./hash";
export { readChart } from "./helm";
export { readKustomization } from "./kustomize";
export { parseDocuments, parseManifests, printManifests } from "./yaml";
