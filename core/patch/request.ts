import type { PatchedField, PatchRecord } from "../model/patch";
import type { Target } from "../plan/scope";

export interface PatchRequest {
  readonly target: Target;
  readonly manager: string;
  readonly last?: PatchRecord;
  /** The patch is no longer in the program. */
  readonly removed?: boolean;
  /** Whether another resource of the program sets this field of a removed patch to the value that it has. */
  staysDeclared?(field: PatchedField): boolean;
  /** What this stack's patches have written on the object in this run, by manager. It grows as they take turns. */
  readonly written: ReadonlyMap<string, PatchRecord>;
  /** The records of this stack's patches on the object. Reading them takes an export of the state. */
  stored(): Promise<PatchRecord[]>;
}
