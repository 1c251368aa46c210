import type { Json } from "./json";
import type { KubeDocument, Type } from "./object";
import type { SecretPath } from "./state";

/** What a write should bring about. It may hold secrets. */
export interface Expectation {
  readonly live: KubeDocument;
  readonly planned: KubeDocument;
  /** What must not be shown of the object. */
  readonly secrecy: {
    readonly type: Type;
    readonly paths: SecretPath[];
    readonly versions: Json[];
    readonly unrecorded: Record<string, Json>;
  };
}
