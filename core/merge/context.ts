import type { Schema } from "../kinds/schema";
import type { ObjectRules } from "../rules/rules";
import type { Findings } from "./findings";

/** What a merge has to work with, in the whole object. */
export interface Context {
  readonly rules: ObjectRules;
  readonly schema: Schema;
  readonly findings: Findings;
  /** Nothing is known of an earlier up: the object is being adopted, or its record cannot be read. */
  readonly noLastApplied: boolean;
  /** Some stack has applied the object before, whether or not a record of that can be read. */
  readonly appliedBefore: boolean;
  /** The object has `managedFields`, so a value that nobody owns came from the server or its webhooks. */
  readonly hasManagedFields: boolean;
  /** The paths of images that differ from the program's only by a digest that a webhook added. */
  readonly pinnedImages: readonly string[];
}
