import { COPY_ANNOTATIONS, isBuiltin, isCrd, isSecretKind } from "../kinds/kinds";
import { clone, field, isObject, keysOf, setField, UNKNOWN, walk } from "../model/json";
import type { Json, JsonObject, Pointer } from "../model/json";
import { isMarkKey, isRestartMark } from "../model/marks";
import type { KubeDocument, Metadata } from "../model/object";
import { isPatchManager } from "../model/patch";
import { formatPath } from "../model/path";
import type { SecretPath, Step } from "../model/path";
import type { Change } from "../model/plan";
import type { Desired } from "../model/program";
import { Redactor, UNKNOWN_TEXT } from "../secrets/redact";
import { foldRepeats } from "./repeats";
import { maskQuoting } from "../secrets/secret-set";
import { secretPaths } from "../secrets/secret-paths";

const SERVER_METADATA = [
  ...["uid", "resourceVersion", "generation", "managedFields", "selfLink"],
  ...["creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"],
];

function without<T>(map: Record<string, T>, drop: (key: string) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(map).filter(([key]) => !drop(key)));
}

/** An object without its status, the server's bookkeeping and our marks: the part that plans compare. */
export function stripServerFields(object: KubeDocument, alsoDrop: readonly string[] = []): KubeDocument {
  const { status, ...rest } = object;
  const metadata: JsonObject = without(object.metadata, (key) => SERVER_METADATA.includes(key));
  for (const type of ["labels", "annotations"]) {
    if (!isObject(metadata[type])) continue;
    const entries = without(metadata[type], (key) => isMarkKey(key) || alsoDrop.includes(key));
    if (Object.keys(entries).length > 0) metadata[type] = entries;
    else delete metadata[type];
  }
  return { ...rest, metadata: metadata as Metadata } as KubeDocument;
}

/**
 * A live object without the annotations that hold a copy of it, secrets included, and those that mark a restart as due.
 * Of `managedFields` it keeps only the top-level fields that Patches have written, since their secrets may be in those.
 */
export function withoutCopies(live: KubeDocument): KubeDocument {
  const { managedFields, annotations, ...metadata } = live.metadata;
  const patches = (managedFields ?? [])
    .filter(({ manager = "" }) => isPatchManager(manager))
    .map(({ manager, fieldsV1 }) => ({
      manager,
      fieldsV1: Object.fromEntries([...keysOf(fieldsV1)].map((key) => [key, {}])),
    }));
  return {
    ...live,
    metadata: {
      ...metadata,
      annotations: without(annotations ?? {}, (key) => COPY_ANNOTATIONS.includes(key) || isRestartMark(key)),
      ...(patches.length > 0 && { managedFields: patches }),
    },
  };
}

/** Applied as stringData, a key would stay in `data` after the program drops it. */
function moveStringData(secret: KubeDocument): void {
  const { stringData, data = {} } = secret;
  if (stringData === undefined) return;
  if (stringData === UNKNOWN || data === UNKNOWN) secret.data = UNKNOWN;
  else if (
    !isObject(stringData) ||
    !isObject(data) ||
    Object.values(stringData).some((text) => typeof text !== "string")
  )
    return;
  else {
    for (const [key, text] of Object.entries(stringData as Record<string, string>)) {
      setField(data, key, text === UNKNOWN ? text : Buffer.from(text).toString("base64"));
    }
    secret.data = data;
  }
  delete secret.stringData;
}

/** `within` is the manifest, or an object with only some of its top-level fields. */
function dropNulls(manifest: KubeDocument, within: JsonObject = manifest): void {
  walk(within, (value, pointer) => {
    if (!isObject(value)) return;
    // The server reads null in a map of strings as "", as in `annotations: {flag: }`.
    const strings = pointer.at(-2) === "metadata" ? ["labels", "annotations"].includes(`${pointer.at(-1)}`) : false;
    const data =
      pointer.length === 1 && manifest.apiVersion === "v1" && /^(string|binary)?data$/i.test(`${pointer[0]}`);
    for (const key of Object.keys(value)) {
      if (value[key] !== null) continue;
      if (strings || data) setField(value, key, "");
      else delete value[key];
    }
  });
}

function pathAt(root: Json, pointer: Pointer): Step[] {
  let value: Json | undefined = root;
  return pointer.map((key) => {
    value = (value as JsonObject)[key] ?? null;
    const name = field(value, "name");
    if (typeof key === "string") return key;
    return { id: name ? `name=${name}` : `${key}`, index: key, item: value, key: name ? { name } : undefined };
  });
}

export interface Normalized {
  readonly manifest: KubeDocument;
  readonly secrets: SecretPath[];
  /** Some list keeps a repeated key, which server-side apply would refuse. */
  readonly literal: boolean;
  readonly warnings: string[];
  /** The write restarts the pods, by putting this in their template. It is not recorded as the program's. */
  readonly restartStamp?: string;
  /** The pod template labels that a selector depends on, so that their change cannot wait. */
  readonly selectedLabels?: readonly string[];
}

/** Spells a manifest the way it is compared and applied. `namespace` is absent for a cluster-scoped kind. */
export function normalize(desired: Desired, namespace: string | undefined): Normalized {
  const secrets = secretPaths(desired.manifest, desired.secrets ?? []);
  const written = clone(desired.manifest);
  // A custom resource is stored as written, and only its metadata is Kubernetes' own.
  const builtin = isBuiltin(written);
  dropNulls(written, builtin ? written : { metadata: written.metadata });
  const manifest = stripServerFields(written, COPY_ANNOTATIONS);
  if (namespace === undefined) delete manifest.metadata.namespace;
  else manifest.metadata.namespace = namespace;
  if (isSecretKind(manifest)) moveStringData(manifest);

  const repeated = builtin && !isCrd(manifest) ? foldRepeats(manifest) : [];
  const warnings = repeated.map(({ pointer, ids, folded }) => {
    const redactor = new Redactor(desired.manifest, secrets);
    const where = formatPath(redactor.path(pathAt(desired.manifest, pointer)));
    const entries = maskQuoting(redactor.secretsIn(desired.manifest).values, ids.join(" and "));
    const outcome = folded ? "They are applied as one entry, which means the same" : "The list is applied as written";
    return `${where} has duplicate entries for ${entries}. ${outcome}.`;
  });
  return { manifest, secrets, literal: repeated.some(({ folded }) => !folded), warnings };
}

/** A custom resource as earlier releases applied and recorded it: without nulls, and with repeated items folded. */
export function asEarlierReleasesApplied(manifest: KubeDocument): KubeDocument {
  const copy = clone(manifest);
  dropNulls(copy);
  foldRepeats(copy);
  return copy;
}

/** The values of a new object that are not known yet. */
export function unknownChanges({ manifest, secrets }: Normalized): Change[] {
  const changes: Change[] = [];
  walk(manifest, (value, pointer) => {
    if (value !== UNKNOWN) return;
    const path = new Redactor(manifest, secrets).path(pathAt(manifest, pointer));
    changes.push({ path: formatPath(path), after: UNKNOWN_TEXT, cause: "program" });
  });
  return changes;
}
