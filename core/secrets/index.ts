// Keeps secret values out of what is shown.
export { Redactor, SECRET, UNKNOWN_TEXT } from "./redact";
export { secretPaths } from "./secret-paths";
export { StackSecrets } from "./stack-secrets";
