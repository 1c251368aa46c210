// Reads what `helm template` prints.
import { isCrd } from "../../kinds/kinds";
import { dig, equal, field, isObject } from "../../model/json";
import type { Json } from "../../model/json";
import { keyOf, refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { hookEvents } from "../../model/release";
import { toSources } from "../../sources/document";
import type { Rendering } from "../../sources/document";
import { parseDocuments } from "../../sources/yaml";
import type { Chart } from "./chart";

export interface Rendered {
  readonly manifest: KubeDocument;
  /** The chart's file that it came from. */
  readonly file: string;
  readonly role: Rendering["role"];
  /** It stands in a crds/ folder, and is no template. */
  readonly inCrds: boolean;
}

const FILE_HEADER = /^---\r?\n# Source: (.*?)\r?\n/m;
export const IN_CRDS_FOLDER = /^(charts\/[^/]+\/)*crds\//;
const EVENTS = /^(pre|post)-(install|upgrade|rollback|delete)$/;
const OTHER_EVENTS = /^(test|test-success)$/;

/** Undefined for a hook that never runs here. Helm, too, skips one that names an event it does not know. */
function roleOf(document: Json): Rendered["role"] | undefined {
  const events = hookEvents(document);
  if (!events) return "object";
  // Helm 2's way of shipping a CRD.
  if (events.includes("crd-install")) return "crd";
  const known = events.every((event) => EVENTS.test(event) || OTHER_EVENTS.test(event));
  return known && events.some((event) => EVENTS.test(event)) ? "hook" : undefined;
}

/** A hook goes by its `generateName` until it runs. */
function withName(hook: Json): Json {
  const metadata = field(hook, "metadata");
  if (!isObject(hook) || !isObject(metadata) || metadata.name) return hook;
  return { ...hook, metadata: { ...metadata, name: dig(metadata, "generateName") } };
}

/** A file in crds/ may itself have been made by `helm template`, and still have its headers. */
function isCrdFile(file: string, { files }: Chart, afterCrdFile: boolean): boolean {
  if (IN_CRDS_FOLDER.test(file.slice(file.indexOf("/") + 1))) return true;
  const quotesHeader = ([name, content]: [string, Buffer]) =>
    IN_CRDS_FOLDER.test(name) && content.includes(`# Source: ${file}`);
  return afterCrdFile && [...files].some(quotesHeader);
}

/** As under Helm, of two CRDs of one name the first counts. Other objects are the same only if they are equal. */
function withoutRepeats(objects: readonly Rendered[]): Rendered[] {
  const first = new Map<string, Rendered>();
  return objects.filter((object) => {
    const { manifest, role } = object;
    if (role === "hook") return true;
    const key = keyOf({ ...refOf(manifest), ...(isCrd(manifest) && { namespace: undefined }) });
    const earlier = first.get(key);
    if (!earlier) first.set(key, object);
    return !earlier || !(earlier.role === "crd" || role === "crd" || equal(earlier.manifest, manifest));
  });
}

/** The renders of one chart print mostly the same text, and a set of CRDs can be megabytes, so each piece is parsed once. */
export class OutputReader {
  private readonly parsed = new Map<string, Rendered[]>();

  constructor(
    private readonly chart: Chart,
    private readonly namespace: string,
  ) {}

  /** `crds` are those of an earlier render, for an output that lacks them. */
  read(output: string, crds: readonly Rendered[] = []): Rendered[] {
    // Before the first header stand Helm's notices, if anything.
    const [, ...pieces] = output.split(FILE_HEADER);
    const objects = [...crds];
    let inCrds = false;
    while (pieces.length > 0) {
      const [file = "", text = ""] = pieces.splice(0, 2);
      inCrds = isCrdFile(file, this.chart, inCrds);
      const key = `${file}\n${text}`;
      const parsed = this.parsed.get(key) ?? this.parse(text, file, inCrds);
      this.parsed.set(key, parsed);
      objects.push(...parsed);
    }
    return withoutRepeats(objects);
  }

  private parse(text: string, file: string, inCrds: boolean): Rendered[] {
    return parseDocuments(text, `what ${file} renders`).flatMap(({ value }) => {
      const role = inCrds ? "crd" : roleOf(value);
      if (!role) return [];
      return toSources(role === "hook" ? withName(value) : value, file).map(({ manifest }) => {
        const metadata = { ...manifest.metadata, namespace: manifest.metadata.namespace || this.namespace };
        return { manifest: { ...manifest, metadata }, file, role, inCrds };
      });
    });
  }
}
