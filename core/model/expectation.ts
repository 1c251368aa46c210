// Plain JSON that holds secrets themselves, so it stays in memory.
import type { Json } from "./json";
import type { KubeDocument, Type } from "./object";
import type { SecretPath } from "./path";

/** What must not be shown of one object. */
export interface Secrecy {
  readonly type: Type;
  readonly paths: SecretPath[];
  /** The documents that hold values at those paths. */
  readonly versions: Json[];
  /** The live values that kubesteady wrote and has no record of, by fingerprint. */
  readonly unrecorded: Record<string, Json>;
}

/** What a write should bring about. */
export interface Expectation {
  readonly live: KubeDocument;
  readonly planned: KubeDocument;
  readonly secrecy: Secrecy;
}
