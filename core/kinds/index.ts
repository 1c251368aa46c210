// What is special about each kind.
export { COPY_ANNOTATIONS, deletesItself, isCrd, isSecretKind, looksNamespaced } from "./kinds";
