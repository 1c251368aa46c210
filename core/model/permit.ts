import type { KubeDocument, Ref } from "./object";

declare const granted: unique symbol;

/** Leave to delete one object. Every delete needs one, and only `gate` in core/plan/removal can make it. */
export interface Permit {
  readonly [granted]: true;
  readonly ref: Ref;
  /** This very object, and never a successor of the same name. */
  readonly uid: string;
  /** Its pods are left running. This copy is stored first, so that a later run can put an owner back over them. */
  readonly savedCopy?: KubeDocument;
}
