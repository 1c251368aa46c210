// The pure merge of the program, the last up, the live object and the rules.
export { Draft } from "./draft";
export { withoutIgnored } from "./filter";
export { normalize, withoutCopies } from "./normalize";
export { followsTemplate, replacementRolls } from "./rollout";
