// A generated field as fixed text and generated parts, each beside what it was before.
import { valueAt } from "../../model/json";
import type { Pointer } from "../../model/json";
import type { KubeDocument } from "../../model/object";
import { RANDOM_MARK } from "../../model/release";
import type { Variant } from "../../model/release";
import type { RenderedObject } from "./candidate";
import { isPem } from "./certificates";
import { encodesGenerated, saltsGenerated, unwrapBase64 } from "./derived";
import { codecFor, counterpart, describeField } from "./fields";
import { oldParts, patternOf, saltedInputs } from "./text";
import type { Pattern } from "./text";

export interface Part {
  /** As the chart has just rendered it. */
  readonly fresh: string;
  readonly live?: string;
  /** As it was last applied. */
  readonly recorded?: string;
  /** "computed" is some function of a random value. "other" is a time, a number, or a salted hash of the user's value. */
  readonly kind: "random" | "computed" | "pem" | "other";
}

export interface TextField {
  readonly candidate: RenderedObject;
  readonly variant: Variant;
  readonly pattern: Pattern;
  readonly parts: Part[];
}

/** The cluster is the record of a generated value. The state helps where the cluster has lost it. */
export const oldValue = ({ live, recorded }: Part) => live ?? recorded;

export const describeTextField = ({ candidate: { manifest }, variant }: TextField) =>
  `${manifest.kind}/${manifest.metadata.name} ${describeField(manifest, variant.pointer)}`;

/** An argument such as `--token=…` moves when another is put before it. */
function textIn(version: KubeDocument | undefined, manifest: KubeDocument, pointer: Pointer, { fixed }: Pattern) {
  const siblings = typeof pointer.at(-1) === "number" && counterpart(manifest, pointer.slice(0, -1), version);
  const [prefix] = fixed;
  const value =
    Array.isArray(siblings) && prefix
      ? siblings.find((item) => `${item}`.startsWith(prefix))
      : counterpart(manifest, pointer, version);
  return typeof value === "string" && value !== "" ? codecFor(manifest, pointer).decode(value) : undefined;
}

/** A salted hash is random, and made from the user's value too. It goes when that value changes. */
function hashesSomethingNew({ manifest, previousVariants }: RenderedObject, { pointer, other }: Variant): boolean {
  const earlier = previousVariants?.generated?.find((variant) => variant.pointer.join() === pointer.join());
  const inputs = (value: Variant["other"]) => saltedInputs(codecFor(manifest, pointer).decode(value)).join();
  return earlier !== undefined && inputs(earlier.other) !== inputs(other);
}

/** A number, or the one moment at which the clock stands in the predictable copy of the chart. */
const NUMBER_OR_TIME = /\b2001\b|^(?:[^A-Za-z]|[TZ]|UTC|AM|Feb(?:ruary)?|Sat(?:urday)?)*$/;

/** `predicted` is the same part in the predictable copy of the chart. */
function kindOf(fresh: string, predicted: string | undefined): Part["kind"] {
  if (isPem(fresh)) return "pem";
  if (predicted === undefined || saltsGenerated(predicted)) return "computed";
  if (saltedInputs(predicted).length > 0 || NUMBER_OR_TIME.test(predicted)) return "other";
  return RANDOM_MARK.startsWith(predicted.toLowerCase()) ? "random" : "computed";
}

export function toTextField(candidate: RenderedObject, variant: Variant): TextField {
  const { manifest } = candidate;
  const { pointer } = variant;
  const { decode } = codecFor(manifest, pointer);
  const [text, other] = [decode(valueAt(manifest, pointer)), decode(variant.other)];
  const asWritten = patternOf(text, other);
  const [liveText, recordedText] = [candidate.live, candidate.previous].map((version) =>
    textIn(version, manifest, pointer, asWritten),
  );
  const isEncoded = encodesGenerated(text, other, liveText ?? recordedText);
  const pattern = isEncoded ? patternOf(unwrapBase64(text), unwrapBase64(other)) : asWritten;
  const partsIn = (version: string | undefined) =>
    version === undefined ? [] : oldParts(pattern, isEncoded ? unwrapBase64(version) : version);
  const [live, recorded, predicted] = [partsIn(liveText), partsIn(recordedText), partsIn(other)];

  const hasNewInput = hashesSomethingNew(candidate, variant);
  const parts = pattern.parts.map((fresh, index): Part => {
    const kind = kindOf(fresh, predicted[index]);
    // Other parts of the same text, such as the password beside the hash, stay.
    const isHash = saltedInputs(predicted[index] ?? "").length > 0 || pattern.parts.length === 1;
    if (hasNewInput && isHash) return { fresh, kind };
    return { fresh, kind, live: live[index] || undefined, recorded: recorded[index] };
  });
  return { candidate, variant, pattern, parts };
}
