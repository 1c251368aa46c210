// Puts the values that a chart generated before in place of those that it has just generated.
import { setAt, valueAt } from "../../model/json";
import type { Pointer } from "../../model/json";
import type { Variant } from "../../model/release";
import type { Candidate } from "./candidate";
import { isPem, needsNewCertificates } from "./certificates";
import { checksumIsOutdated, isChecksum, isConfig } from "./checksums";
import { digestLike, encodesGenerated, isDigest, saltsGenerated, unwrapBase64, wrapBase64 } from "./derived";
import { codecFor, counterpart, describeField } from "./fields";
import { fill, oldParts, patternOf, saltedInputs } from "./text";
import type { Pattern } from "./text";

interface TextField {
  readonly candidate: Candidate;
  readonly pointer: Pointer;
  readonly pattern: Pattern;
  readonly old: (string | undefined)[];
  readonly renewed: boolean;
  /** It holds a salted hash of a generated value. */
  readonly salted: boolean;
}

/** Tells the user something about one object. */
type Warn = (candidate: Candidate, warning: string) => void;

/** Shorter parts may be equal by chance. */
const SHORTEST_SHARED = 6;

/** An argument such as `--token=…` moves when another is put before it. */
function previousText({ manifest, previous }: Candidate, pointer: Pointer, { fixed }: Pattern): string | undefined {
  const siblings = typeof pointer.at(-1) === "number" && counterpart(manifest, pointer.slice(0, -1), previous);
  const [prefix] = fixed;
  const value =
    Array.isArray(siblings) && prefix
      ? siblings.find((item) => `${item}`.startsWith(prefix))
      : counterpart(manifest, pointer, previous);
  return typeof value === "string" && value !== "" ? codecFor(manifest, pointer).decode(value) : undefined;
}

/** A salted hash is random, and made from the user's value too. It goes when that value changes. */
function hashesSomethingNew({ manifest, previousVariants }: Candidate, { pointer, other }: Variant): boolean {
  const earlier = previousVariants?.generated?.find((variant) => variant.pointer.join() === pointer.join());
  const inputs = (value: Variant["other"]) => saltedInputs(codecFor(manifest, pointer).decode(value)).join();
  return earlier !== undefined && inputs(earlier.other) !== inputs(other);
}

function toTextField(candidate: Candidate, variant: Variant): TextField {
  const { pointer } = variant;
  const { decode } = codecFor(candidate.manifest, pointer);
  let [text, other] = [decode(valueAt(candidate.manifest, pointer)), decode(variant.other)];
  let pattern = patternOf(text, other);
  let previous = previousText(candidate, pointer, pattern);
  if (encodesGenerated(text, other, previous)) {
    [text, other, previous] = [unwrapBase64(text), unwrapBase64(other), previous && unwrapBase64(previous)];
    pattern = patternOf(text, other);
  }
  const old = previous === undefined ? [] : oldParts(pattern, previous);
  const renewed = candidate.regenerates?.(pointer) === true;
  const field = { candidate, pointer, pattern, old, renewed, salted: saltsGenerated(other) };
  if (!hashesSomethingNew(candidate, variant)) return field;
  // Other parts of the same text, such as the password beside the hash, stay.
  const isHash = saltedParts(other, pattern);
  return { ...field, old: old.map((part, index) => (isHash[index] ? undefined : part)) };
}

function saltedParts(other: string, pattern: Pattern): boolean[] {
  return oldParts(pattern, other).map((mark) => saltedInputs(mark ?? "").length > 0 || pattern.parts.length === 1);
}

function describeFields(fields: readonly TextField[]): string {
  const describe = ({ candidate: { manifest }, pointer }: TextField) =>
    `${manifest.kind}/${manifest.metadata.name} ${describeField(manifest, pointer)}`;
  return fields.map(describe).join(", ");
}

/** The key of a generated CA is gone after each render, so one new certificate takes a new CA, and all else with it. */
function renewCertificates(fields: readonly TextField[], kept: Map<string, string>, renewed: Set<string>, warn: Warn) {
  const pemsOf = ({ pattern }: TextField) => pattern.parts.filter(isPem);
  const causes = fields.filter((field) =>
    pemsOf(field).some((part) => renewed.has(part) || needsNewCertificates(part, kept.get(part))),
  );
  if (causes.length === 0) return;
  for (const part of fields.flatMap(pemsOf)) renewed.add(part);
  const replaced = fields.filter(({ old }) => old.some((part) => part && isPem(part)));
  for (const candidate of new Set(replaced.map((field) => field.candidate))) {
    const own = replaced.filter((field) => field.candidate === candidate);
    warn(
      candidate,
      `Up replaces the live certificates and keys in ${describeFields(own)}, a generated CA too, because ${describeFields(causes)} must be new and the chart cannot sign with the old CA. What trusts only the old ones will fail. To keep them, give them in the chart's values.`,
    );
  }
}

/** Returns the fields that hold something new. One value may stand in several objects, and is kept or renewed in all. */
function keepTexts(fields: readonly TextField[], warn: Warn): TextField[] {
  const kept = new Map<string, string>();
  for (const { pattern, old } of fields) {
    pattern.parts.forEach((part, index) => {
      if (old[index] && part.length >= SHORTEST_SHARED) kept.set(part, old[index]);
    });
  }
  const renewed = new Set(fields.filter((field) => field.renewed).flatMap(({ pattern }) => pattern.parts));
  renewCertificates(fields, kept, renewed, warn);
  const parts = fields.flatMap(({ pattern }) => pattern.parts);
  const sourceOf = (part: string) =>
    isDigest(part) ? parts.find((other) => digestLike(part, other) === part) : undefined;
  const settle = (part: string, old: string | undefined) => {
    const source = sourceOf(part);
    if (source === undefined) return renewed.has(part) ? undefined : (old ?? kept.get(part));
    if (renewed.has(source)) return undefined;
    const keptSource = kept.get(source);
    return keptSource !== undefined && (!old || renewed.has(part)) ? digestLike(part, keptSource) : old;
  };
  const made = fields.filter(({ candidate: { manifest }, pointer, pattern, old }) => {
    const settled = pattern.parts.map((part, index) => settle(part, old[index]));
    const text = fill(
      pattern,
      pattern.parts.map((part, index) => settled[index] ?? part),
    );
    setAt(manifest, pointer, codecFor(manifest, pointer).encode(wrapBase64(text)));
    return settled.includes(undefined);
  });

  const isUntraced = ({ salted, pattern }: TextField) =>
    salted || pattern.parts.some((part) => isDigest(part) && !sourceOf(part));
  const passwords = fields.filter((field) => !isUntraced(field) && !field.pattern.parts.some(isPem));
  const holds = (test: (part: string) => boolean) => passwords.some(({ pattern }) => pattern.parts.some(test));
  const [someRenewed, someKept] = [
    holds((part) => renewed.has(part)),
    holds((part) => kept.has(part) && !renewed.has(part)),
  ];
  for (const field of fields.filter(isUntraced)) {
    const isNew = made.includes(field);
    if (isNew ? someKept : someRenewed) warn(field.candidate, untracedHashWarning(field, isNew));
  }
  return made;
}

function untracedHashWarning(field: TextField, isNew: boolean): string {
  const risk = isNew ? "is new. If that value is one that is kept" : "is kept. If that value is one that is new";
  return `${describeFields([field])} is a hash of a generated value, and ${risk}, the two will not match. Name both in helm.regenerate, in the same up.`;
}

/** False if there is nothing to keep. */
function keepWhole({ manifest, previous, regenerates }: Candidate, pointer: Pointer): boolean {
  const old = counterpart(manifest, pointer, previous);
  if (old === undefined || typeof old !== typeof valueAt(manifest, pointer) || regenerates?.(pointer)) return false;
  setAt(manifest, pointer, old);
  return true;
}

/**
 * Edits the candidates, and returns for each the generated fields that are new.
 *
 * `looksUpOnlyItself` says that the chart reads nothing but its own objects. A checksum then differs from the first
 * install's only because the password in it is now looked up, and is kept like a generated one.
 */
export function keepGenerated(
  candidates: readonly Candidate[],
  looksUpOnlyItself: boolean,
  warn: Warn = () => {},
): Map<Candidate, Pointer[]> {
  const made = new Map(candidates.map((candidate) => [candidate, [] as Pointer[]]));
  const noteMade = (candidate: Candidate, pointer: Pointer) => made.get(candidate)?.push(pointer);
  const texts: TextField[] = [];
  const checksums: { candidate: Candidate; variant: Variant }[] = [];
  for (const candidate of candidates) {
    const { manifest, variants } = candidate;
    const { generated = [], offline = [] } = variants;
    const isPodChecksum = (variant: Variant) => !isConfig(manifest) && isChecksum(manifest, variant);
    const found = [...generated, ...(looksUpOnlyItself ? offline : [])].filter(isPodChecksum);
    const distinct = found.filter((one) => one === found.find(({ pointer }) => pointer.join() === one.pointer.join()));
    checksums.push(...distinct.map((variant) => ({ candidate, variant })));
    for (const variant of generated.filter((one) => !isPodChecksum(one))) {
      if (typeof valueAt(manifest, variant.pointer) === "string") texts.push(toTextField(candidate, variant));
      else if (!keepWhole(candidate, variant.pointer)) noteMade(candidate, variant.pointer);
    }
  }
  for (const { candidate, pointer } of keepTexts(texts, warn)) noteMade(candidate, pointer);
  const outdated = checksums.map(({ candidate, variant }) => checksumIsOutdated(candidate, variant, candidates));
  checksums.forEach(({ candidate, variant }, index) => {
    const isKept = !outdated[index] && keepWhole(candidate, variant.pointer);
    if (!isKept && variant.standalone) noteMade(candidate, variant.pointer);
  });
  return made;
}
