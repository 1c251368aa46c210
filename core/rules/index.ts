// Settings, and the rule language.
export { combine } from "./combine-settings";
export type { Effective } from "./combine-settings";
export { parseFieldPattern } from "./field-pattern";
export { misspeltKinds } from "./kind-spelling";
export { parseSettings, parseStackConfig, settingNames } from "./parse-settings";
export { RuleSet } from "./rules";
export { unknownKey } from "./unknown-key";
