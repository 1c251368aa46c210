// Puts the values that a chart generated before in place of those that it has just generated.
import { isConfig } from "../../kinds/kinds";
import { setAt, valueAt } from "../../model/json";
import type { Json, Pointer } from "../../model/json";
import type { Variant } from "../../model/release";
import type { RenderedObject } from "./candidate";
import { checksumToKeep, isChecksum } from "./checksums";
import { isCopyOf } from "./copies";
import { counterpart } from "./fields";
import { keepTexts } from "./keep-texts";
import type { KeepReport } from "./keep-texts";
import { toTextField } from "./text-field";
import type { TextField } from "./text-field";

export interface KeepOptions extends KeepReport {
  /**
   * The chart reads nothing but its own objects. A checksum then differs from the first install's only because the
   * password in it is now looked up, and is kept like a generated one.
   */
  readonly looksUpOnlyItself?: boolean;
}

/** False if there is nothing to keep. */
function keepWhole({ manifest, regenerates }: RenderedObject, pointer: Pointer, old: Json | undefined): boolean {
  if (old === undefined || typeof old !== typeof valueAt(manifest, pointer) || regenerates?.(pointer)) return false;
  setAt(manifest, pointer, old);
  return true;
}

const oldWhole = ({ manifest, live, previous }: RenderedObject, pointer: Pointer) =>
  counterpart(manifest, pointer, live) ?? counterpart(manifest, pointer, previous);

/** Edits the candidates, and returns for each the generated fields that are new. */
export function keepGenerated(
  candidates: readonly RenderedObject[],
  { looksUpOnlyItself, ...findings }: KeepOptions = {},
): Map<RenderedObject, Pointer[]> {
  const made = new Map(candidates.map((candidate) => [candidate, [] as Pointer[]]));
  const noteMade = (candidate: RenderedObject, pointer: Pointer) => made.get(candidate)?.push(pointer);
  const texts: TextField[] = [];
  const hashes: TextField[] = [];
  for (const candidate of candidates) {
    const { manifest, variants } = candidate;
    const { generated = [], offline = [] } = variants;
    const isPodChecksum = (variant: Variant) => !isConfig(manifest) && isChecksum(manifest, variant);
    const found = [...generated, ...(looksUpOnlyItself ? offline : [])].filter(isPodChecksum);
    const distinct = found.filter((one) => one === found.find(({ pointer }) => pointer.join() === one.pointer.join()));
    hashes.push(...distinct.map((variant) => toTextField(candidate, variant)));
    for (const variant of generated.filter((one) => !isPodChecksum(one))) {
      if (typeof valueAt(manifest, variant.pointer) === "string") texts.push(toTextField(candidate, variant));
      else if (!keepWhole(candidate, variant.pointer, oldWhole(candidate, variant.pointer)))
        noteMade(candidate, variant.pointer);
    }
  }
  // A hash of one generated value is a copy of it. Any other is a checksum of config.
  const sources = texts.flatMap(({ parts }) => parts);
  const isCopy = ({ parts }: TextField) =>
    parts.some((part) => sources.some((source) => source.kind !== "computed" && isCopyOf(part, source)));
  const copies = hashes.filter(isCopy);
  for (const { candidate, variant } of keepTexts([...texts, ...copies], findings)) noteMade(candidate, variant.pointer);
  const checksums = hashes.filter((hash) => !copies.includes(hash));
  const kept = checksums.map(({ candidate, variant }) => checksumToKeep(candidate, variant, candidates));
  checksums.forEach(({ candidate, variant }, index) => {
    if (!keepWhole(candidate, variant.pointer, kept[index]) && variant.standalone) noteMade(candidate, variant.pointer);
  });
  return made;
}
