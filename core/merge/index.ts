// The pure merge of the program, the last up, the live object and the rules.
export { Draft } from "./draft";
export { forProgram } from "./filter";
export { normalize } from "./normalize";
export { followsTemplate } from "./rollout";
