// What is special about each kind.
export { deletesItself, holdsData, isCrd, isNamespace, isSecretKind, looksNamespaced, rankOf } from "./kinds";
export { replacementRolls } from "./completion";
export { parseDuration } from "./duration";
