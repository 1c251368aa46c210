export { getObject } from "./get-object";
export { KubeObject } from "./kube-object";
export { Manifests } from "./manifests";
export { token } from "./sources/tokens";

export type { Rule, RuleMatch, Settings } from "../core";
export type {
  HelmArgs,
  KubeObjectArgs,
  LiveObject,
  Manifest,
  ManifestsArgs,
  ObjectIdentity,
  SettingsArgs,
} from "./args";
export type { GetObjectArgs, GetObjectOptions } from "./get-object";
