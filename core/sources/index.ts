// Reads manifests from text, files and kustomizations.
export { requireSome, secretsUnder, toSources, unknownSource } from "./document";
export type { Source } from "./document";
export { readFiles } from "./files";
export { resolveHashes } from "./hash";
export { parseKustomization, readKustomization } from "./kustomize";
export { withSecretLocations } from "./secret-location";
export { Transformer } from "./transform";
export type { Transform } from "./transform";
export { parseDocuments, parseManifests, printManifests } from "./yaml";
