// Reads manifests from text, files and kustomizations.
export { requireSome, secretsUnder, toSources } from "./document";
export type { Source } from "./document";
export { readFiles } from "./files";
export { resolveHashes } from "./hash";
export { readKustomization } from "./kustomize";
export { privateFolder } from "./private-folder";
export { Transformer } from "./transform";
export type { Transform } from "./transform";
export { parseDocuments, printManifests } from "./yaml";
export { readSourceArg } from "./entries";
