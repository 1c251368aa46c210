// How a record refers to a value. An address is a path as plans print it, except in a list without keys: a declared
// item goes by its index in the program, which can change from one up to the next, and anyone else's by its content.
import { createHash } from "node:crypto";
import type { Json } from "../model/json";
import { formatPath } from "../model/path";
import type { ItemStep, Path } from "../model/path";

export interface AddressedStep extends ItemStep {
  /** Its id in the record that is being written, where that is not `id`. */
  readonly recordId?: string;
  /** Its id in the record of the last up, where that is not `id`. */
  readonly formerId?: string;
}

export function idByContent(item: Json): string {
  return `#${createHash("sha256").update(JSON.stringify(item)).digest("hex").slice(0, 12)}`;
}

function address(path: Path, idOf: (step: AddressedStep) => string | undefined): string {
  return formatPath(path.map((step) => (typeof step === "string" ? step : { ...step, id: idOf(step) ?? step.id })));
}

export const recordAddress = (path: Path) => address(path, ({ recordId }) => recordId);
export const formerAddress = (path: Path) => address(path, ({ formerId }) => formerId);
