// Where `lookup` is not permitted, the chart has been told that nothing is there. What it then renders is a guess.
import { isContainer, setAt, valueAt } from "../../model/json";
import type { Pointer } from "../../model/json";
import { leavesOf } from "../../model/leaves";
import { describeRef, refOf } from "../../model/object";
import { counterpart, describeField } from "../generated/fields";
import type { RenderedObject } from "../generated/candidate";

export const describeDenied = (denied: readonly string[]) => `the chart's lookup may not ${denied.join(", ")}`;

export interface Guesses {
  /** Fields that were put back to what the last permitted lookup gave. */
  readonly restored: Pointer[];
  /** Fields that would be overwritten, with nothing to say that the lookup has no part in it. */
  readonly unsafe: Pointer[];
}

/** `isTakeover` says that `previous` is a live object of which nothing more is known. */
export function undoGuesses({ manifest, previous, previousVariants }: RenderedObject, isTakeover: boolean): Guesses {
  const guesses: Guesses = { restored: [], unsafe: [] };
  const overwrites = (pointer: Pointer) => {
    const old = counterpart(manifest, pointer, previous);
    return pointer.length > 0 && old !== undefined && `${old}` !== `${valueAt(manifest, pointer)}`;
  };
  if (isTakeover) {
    const fields = leavesOf(manifest).filter(({ pointer, value }) => value !== null && overwrites(pointer));
    return { restored: [], unsafe: fields.map(({ pointer }) => pointer) };
  }
  const generated = new Set(previousVariants?.generated?.map(({ pointer }) => pointer.join()));
  for (const { pointer, other } of previousVariants?.offline ?? []) {
    const old = counterpart(manifest, pointer, previous);
    if (old === undefined || generated.has(pointer.join()) || !overwrites(pointer)) continue;
    // The chart falls back on what it always does with no answer, so nothing that the user wrote has changed here.
    const fallsBack = valueAt(manifest, pointer) === other && isContainer(valueAt(manifest, pointer.slice(0, -1)));
    if (fallsBack) setAt(manifest, pointer, old);
    guesses[fallsBack ? "restored" : "unsafe"].push(pointer);
  }
  return guesses;
}

export function guessProblem(
  { manifest }: RenderedObject,
  unsafe: readonly Pointer[],
  denied: readonly string[],
): string {
  const fields = unsafe.slice(0, 5).map((pointer) => describeField(manifest, pointer));
  return `${describeRef(refOf(manifest))}: ${fields.join(", ")} would be overwritten on a guess, since ${describeDenied(denied)}. Grant that permission.`;
}
