export { getObject } from "./get-object";
export { KubeObject } from "./kube-object";
export { Manifests } from "./manifests";
export { objectsOf } from "./objects-of";
export { Patch } from "./patch";
export { Provider } from "./provider";
export { token } from "./sources/tokens";

export type { Rule, RuleMatch, Settings } from "../core/model";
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
export type { PatchArgs } from "./patch";
export type { ProviderArgs } from "./provider";
export type { DeclaredObject } from "./objects-of";
