// Settles the generated parts of a release's texts. One value may stand in several objects, and is kept or new in all.
import { setAt } from "../../model/json";
import type { RenderedObject } from "./candidate";
import { needsNewCertificates } from "./certificates";
import { areRelated, inStepWith, isCopyOf } from "./copies";
import { wrapBase64 } from "./derived";
import { codecFor } from "./fields";
import { fill } from "./text";
import { describeTextField, oldValue } from "./text-field";
import type { Part, TextField } from "./text-field";

export interface KeepReport {
  /** Tells the user something about one object. */
  readonly warn?: (candidate: RenderedObject, warning: string) => void;
  /** Stops the update. */
  readonly refuse?: (problem: string) => void;
}

const describeFields = (fields: readonly TextField[]) => fields.map(describeTextField).join(", ");
const pemsOf = ({ parts }: TextField) => parts.filter(({ kind }) => kind === "pem");

/** The key of a generated CA is gone after each render, so one new certificate takes a new CA, and all else with it. */
function renewCertificates(fields: readonly TextField[], renewed: Set<Part>, { warn }: KeepReport): void {
  const pems = fields.flatMap(pemsOf);
  const isOutdated = (part: Part, version: (part: Part) => string | undefined) => {
    const twins = [part, ...pems.filter(({ fresh }) => fresh === part.fresh)];
    return needsNewCertificates(part.fresh, twins.map(version).find(Boolean));
  };
  // An update that the state does not know of may have been killed after it had replaced only some.
  const someAreAsRecorded = pems.some(({ live, recorded }) => live !== undefined && live === recorded);
  const mustBeNew = (part: Part) =>
    renewed.has(part) ||
    isOutdated(part, oldValue) ||
    (someAreAsRecorded && isOutdated(part, ({ recorded }) => recorded));
  const causes = fields.filter((field) => pemsOf(field).some(mustBeNew));
  if (causes.length === 0) return;
  for (const part of pems) renewed.add(part);
  const replaced = fields.filter((field) => pemsOf(field).some(oldValue));
  for (const candidate of new Set(replaced.map((field) => field.candidate))) {
    const own = replaced.filter((field) => field.candidate === candidate);
    warn?.(
      candidate,
      `Up replaces the live certificates and keys in ${describeFields(own)}, a generated CA too, because ${describeFields(causes)} must be new and the chart cannot sign with the old CA. What trusts only the old ones will fail. To keep them, give them in the chart's values.`,
    );
  }
}

/** What comes from a value that is renewed is renewed with it. A mere copy can be made again from a kept value. */
function spreadRenewal(renewed: Set<Part>, parts: readonly Part[]): void {
  for (const source of renewed) {
    const follows = (part: Part) => isCopyOf(part, source) || (areRelated(part, source) && !isCopyOf(source, part));
    for (const part of parts.filter(follows)) renewed.add(part);
  }
}

/** Undefined for a part that is new. `kept` are the parts whose old values stay. */
function settle(part: Part, kept: readonly Part[]): string | undefined {
  const isKept = kept.includes(part);
  if (isKept && part.live !== undefined) return part.live;
  const copyFrom = (sources: readonly Part[]) =>
    [...sources.filter(({ fresh }) => fresh === part.fresh), ...sources]
      .map((source) => inStepWith(source, part))
      .find((value) => value !== undefined);
  return copyFrom(kept.filter(({ live }) => live !== undefined)) ?? (isKept ? part.recorded : copyFrom(kept));
}

/** A name, a label or an annotation is no credential, so nothing breaks if it is out of step. */
const isLabel = ({ variant }: TextField) => variant.pointer.some((key) => key === "metadata" || key === "selector");

/** The key by which `helm.regenerate` names a field. */
const targetOf = ({ candidate: { manifest }, variant }: TextField) =>
  JSON.stringify(`${manifest.kind}/${manifest.metadata.name}/${variant.pointer.at(-1)}`);

function outOfStep(field: TextField, sources: readonly TextField[], isCertain: boolean): string {
  const entries = [field, ...sources].map((one) => `${targetOf(one)}: 1`).join(", ");
  const start = `${describeTextField(field)} is new, and the chart`;
  const renew = `To give both a new value, add to helm.regenerate: { ${entries} }.`;
  return isCertain
    ? `${start} makes it from the same random value as ${describeFields(sources)}, which is kept. The two would not match. ${renew} To keep that value, pass it in the chart's values.`
    : `${start} computes it from a random value. If that is the one kept in ${describeFields(sources)}, the two would not match. ${renew} If it has a random value of its own, add only the first entry.`;
}

function hashWarning(field: TextField, isNew: boolean): string {
  const risk = isNew ? "is new. If that value is one that is kept" : "is kept. If that value is one that is new";
  return `${describeTextField(field)} is computed from a generated value, and ${risk}, the two will not match. Name both in helm.regenerate, in the same up.`;
}

interface Outcome {
  readonly kept: readonly Part[];
  readonly renewed: ReadonlySet<Part>;
  readonly made: ReadonlySet<Part>;
}

/** Reports the parts that belong together, or may, and of which one is kept while the other is new. */
function checkInStep(fields: readonly TextField[], { kept, renewed, made }: Outcome, findings: KeepReport): void {
  const all = fields.flatMap(({ parts }) => parts);
  const credentials = fields.filter((field) => !isLabel(field));
  const holding = (test: (part: Part) => boolean) => credentials.filter(({ parts }) => parts.some(test));
  const keptPasswords = holding((part) => part.kind === "random" && kept.includes(part));
  const someRenewed = holding((part) => part.kind === "random" && renewed.has(part) && made.has(part)).length > 0;

  for (const field of fields) {
    const { candidate, variant, parts } = field;
    const isUntraced = (part: Part) =>
      part.kind === "computed" &&
      !variant.standalone &&
      !all.some((source) => source.kind !== "computed" && isCopyOf(part, source));
    const fresh = parts.filter((part) => made.has(part) && (part.kind === "random" || part.kind === "computed"));
    const related = holding((old) => kept.includes(old) && fresh.some((part) => areRelated(part, old)));
    const suspects = related.length === 0 && fresh.some(isUntraced) ? keptPasswords : related;
    if (suspects.length === 0) {
      if (someRenewed && parts.some((part) => !made.has(part) && isUntraced(part)))
        findings.warn?.(candidate, hashWarning(field, false));
    } else if (isLabel(field) || candidate.isNamed?.(variant.pointer)) {
      findings.warn?.(candidate, hashWarning(field, true));
    } else {
      findings.refuse?.(outOfStep(field, suspects, related.length > 0));
    }
  }
}

/** Edits the fields' manifests, and returns the fields that hold something new. */
export function keepTexts(fields: readonly TextField[], findings: KeepReport): TextField[] {
  const all = fields.flatMap(({ parts }) => parts);
  const requested = fields.filter(({ candidate, variant }) => candidate.regenerates?.(variant.pointer));
  const renewed = new Set(requested.flatMap(({ parts }) => parts));
  renewCertificates(fields, renewed, findings);
  spreadRenewal(renewed, all);
  const kept = all.filter((part) => !renewed.has(part) && oldValue(part) !== undefined);

  const made = new Set<Part>();
  for (const { candidate, variant, pattern, parts } of fields) {
    const values = parts.map((part) => {
      const value = settle(part, kept);
      if (value === undefined) made.add(part);
      return value ?? part.fresh;
    });
    const { encode } = codecFor(candidate.manifest, variant.pointer);
    setAt(candidate.manifest, variant.pointer, encode(wrapBase64(fill(pattern, values))));
  }
  if (made.size > 0) checkInStep(fields, { kept, renewed, made }, findings);
  return fields.filter(({ parts }) => parts.some((part) => made.has(part)));
}
