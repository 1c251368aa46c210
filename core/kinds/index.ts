// What is special about each kind.
export { deletesItself, holdsData, isCrd, isSecretKind, looksNamespaced, rankOf } from "./kinds";
export { replacementRolls } from "./completion";
export { parseDuration } from "./duration";
