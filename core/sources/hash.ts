// What kustomize's annotations ask for: merged config, hashed names, and references that follow them.
import { isConfig } from "../kinds/kinds";
import { referencesIn } from "../kinds/references";
import { UserError } from "../model/errors";
import { field, hasUnknown, isObject, setAt, UNKNOWN } from "../model/json";
import { describeRef, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { contentHash } from "./content-hash";
import type { Source } from "./document";

const NEEDS_HASH = "kustomize.config.k8s.io/needs-hash";
const NEEDS_SUFFIX = "internal.config.kubernetes.io/needsHashSuffix";
const BEHAVIOR = "kustomize.config.k8s.io/behavior";
const CONTENT = ["data", "binaryData", "stringData"];

const annotation = ({ manifest }: Source, key: string) => field(manifest.metadata.annotations, key);
const problem = ({ origin, manifest }: Source, text: string) =>
  new UserError(`${origin}: ${describeRef(refOf(manifest))} ${text}`);

function wantsHash(source: Source): boolean {
  const value = annotation(source, NEEDS_HASH) ?? "false";
  if (!/^(1|t|true|0|f|false)$/i.test(`${value}`))
    throw problem(source, `has ${NEEDS_HASH}: ${JSON.stringify(value)}. Write "true" or "false".`);
  return /^[1t]/i.test(`${value}`) || annotation(source, NEEDS_SUFFIX) === "enabled";
}

function overlay(base: Source, top: Source, merge: boolean): Source {
  const map = (value: unknown) => (isObject(value) ? value : {});
  const both = (key: "labels" | "annotations") => {
    const merged = { ...base.manifest.metadata[key], ...top.manifest.metadata[key] };
    return Object.keys(merged).length > 0 ? merged : undefined;
  };
  const metadata = {
    ...base.manifest.metadata,
    name: base.plainName ?? base.manifest.metadata.name,
    labels: both("labels"),
    annotations: both("annotations"),
  };
  if (base.hashed) metadata.annotations = { [NEEDS_HASH]: "true", ...metadata.annotations };
  const manifest: KubeDocument = { ...(merge && base.manifest), ...top.manifest, metadata };
  // A key is one key, whichever of the maps it stands in.
  const overridden = new Set(CONTENT.flatMap((key) => Object.keys(map(top.manifest[key]))));
  for (const key of merge ? CONTENT : []) {
    const kept = Object.entries(map(base.manifest[key])).filter(([name]) => !overridden.has(name));
    const merged = { ...Object.fromEntries(kept), ...map(top.manifest[key]) };
    if ([base, top].some((source) => source.manifest[key] === UNKNOWN)) manifest[key] = UNKNOWN;
    else if (Object.keys(merged).length > 0) manifest[key] = merged;
    else delete manifest[key];
  }
  return { ...base, manifest, hashed: undefined, secrets: [...(base.secrets ?? []), ...(top.secrets ?? [])] };
}

/** Applies `behavior`, gives hashed names to the config that asks for them, and rewrites the references to it. */
export function resolveHashes(sources: readonly Source[], defaultNamespace: string): Source[] {
  const namespaceOf = ({ metadata }: KubeDocument) => metadata.namespace || defaultNamespace;
  const id = ({ manifest, plainName }: Source) =>
    `${manifest.kind}/${namespaceOf(manifest)}/${plainName ?? manifest.metadata.name}`;
  const behavior = (source: Source) =>
    isConfig(source.manifest) ? (annotation(source, BEHAVIOR) ?? "create") : "create";

  const result = sources.filter((source) => behavior(source) === "create");
  const oldNames = new Map<string, string>();
  for (const top of sources.filter((source) => behavior(source) !== "create")) {
    const how = behavior(top);
    if (how !== "merge" && how !== "replace")
      throw problem(top, `has ${BEHAVIOR}: ${JSON.stringify(how)}. Write create, merge or replace.`);
    const base = result.find((other) => id(other) === id(top));
    if (!base && sources.some(({ manifest }) => manifest.kind === UNKNOWN)) continue;
    if (!base)
      throw problem(
        top,
        `has behavior ${how}, and this Manifests has no other of that name. Add one, or use behavior create.`,
      );
    if (base.hashed) oldNames.set(id(top), base.manifest.metadata.name);
    result[result.indexOf(base)] = overlay(base, top, how === "merge");
  }

  const renamed = new Map<string, string>();
  const named = result.map((source): Source => {
    if (![NEEDS_HASH, NEEDS_SUFFIX, BEHAVIOR].some((key) => annotation(source, key) !== undefined)) return source;
    const hashed = wantsHash(source);
    if (hashed && !isConfig(source.manifest))
      throw problem(
        source,
        "asks for a hashed name, which only ConfigMaps and Secrets can have. Remove the annotation.",
      );
    const { annotations: all = {}, ...metadata } = source.manifest.metadata;
    const annotations = Object.entries(all).filter(([key]) => ![NEEDS_HASH, NEEDS_SUFFIX, BEHAVIOR].includes(key));
    const manifest: KubeDocument = {
      ...source.manifest,
      metadata: { ...metadata, ...(annotations.length > 0 && { annotations: Object.fromEntries(annotations) }) },
    };
    const plainName = metadata.name;
    const unknown = hasUnknown([plainName, ...[...CONTENT, "type"].map((key) => manifest[key] ?? null)]);
    if (hashed) manifest.metadata.name = unknown ? UNKNOWN : `${plainName}-${contentHash(manifest)}`;
    if (hashed && renamed.has(id(source)))
      throw problem(source, `is declared twice. Remove one, or give one ${BEHAVIOR}: merge.`);
    if (oldNames.has(id(source)))
      renamed.set(`${manifest.kind}/${namespaceOf(manifest)}/${oldNames.get(id(source))}`, manifest.metadata.name);
    if (!hashed) return { ...source, manifest };
    renamed.set(id(source), manifest.metadata.name);
    return { ...source, manifest, hashed, plainName };
  });

  const anywhere = (kind: string, name: string) => {
    const names = new Set(
      [...renamed].filter(([key]) => key.startsWith(`${kind}/`) && key.endsWith(`/${name}`)).map(([, final]) => final),
    );
    return names.size === 1 ? [...names][0] : undefined;
  };
  for (const { manifest } of renamed.size > 0 ? named : []) {
    const clusterWide = ["ClusterRole", "StorageClass", "PersistentVolume", "Node"].includes(manifest.kind);
    for (const { kind, name, pointer } of referencesIn(manifest)) {
      const final = clusterWide ? anywhere(kind, name) : renamed.get(`${kind}/${namespaceOf(manifest)}/${name}`);
      if (final !== undefined) setAt(manifest, pointer, final);
    }
  }
  return named;
}
