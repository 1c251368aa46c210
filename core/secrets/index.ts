// Keeps secret values out of what is shown and stored.
export { fieldsOfUnknownWriters, secretFieldsOf } from "./live-fields";
export { takeLogs } from "./logs";
export { ignoredTexts, maskExplanation, maskPlan, quotesOthers } from "./plans";
export { Redactor, SECRET, UNKNOWN_TEXT } from "./redact";
export { secretPaths } from "./secret-paths";
export { SecretSet } from "./secret-set";
export { withSecretsNoted } from "./state";
