// What is special about each kind.
export { COPY_ANNOTATIONS, deletesItself, holdsData, isCrd, isSecretKind, looksNamespaced } from "./kinds";
