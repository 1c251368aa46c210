import * as fs from "node:fs";
import * as path from "node:path";
import {
  describeRef,
  isSecretKind,
  keyOf,
  printManifests,
  readFiles,
  readKustomization,
  Redactor,
  refOf,
  throwIfAny,
  resolveHashes,
  UserError,
} from "../../core";
import type { KubeDocument } from "../../core";

export interface RenderOptions {
  readonly kustomize?: string[];
  readonly namespace: string;
  readonly showSecrets?: boolean;
}

const KUSTOMIZATIONS = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** The folder of the kustomization that a path names, if it names one. */
function kustomizationAt(entry: string): string | undefined {
  if (KUSTOMIZATIONS.includes(path.basename(entry))) return path.dirname(entry);
  return KUSTOMIZATIONS.some((name) => fs.existsSync(path.join(entry, name))) ? entry : undefined;
}

export async function render(
  paths: string[],
  { kustomize = [], namespace, showSecrets }: RenderOptions,
): Promise<string> {
  if (paths.length + kustomize.length === 0)
    throw new UserError("There is nothing to render. Give files, folders, globs or a kustomization.");
  const files = paths.filter((entry) => !kustomizationAt(entry));
  const built = await Promise.all(
    [...paths.flatMap((entry) => kustomizationAt(entry) ?? []), ...kustomize].map(readKustomization),
  );
  const sources = resolveHashes(
    [...(files.length > 0 ? readFiles(files, console.error) : []), ...built.flat()],
    namespace,
  );

  const origins = new Map<string, string>();
  throwIfAny(
    sources.flatMap(({ manifest, origin }) => {
      const key = keyOf({ ...refOf(manifest), namespace: manifest.metadata.namespace || namespace });
      const earlier = origins.get(key);
      origins.set(key, origin);
      return earlier
        ? `${describeRef(refOf(manifest))} is declared twice, at ${earlier} and ${origin}. Remove one of them.`
        : [];
    }),
  );

  const manifests = sources.map(({ manifest }) => manifest);
  if (showSecrets || !manifests.some(isSecretKind)) return printManifests(manifests);
  console.error("Secret data is masked. Pass --show-secrets to print it.");
  const masked = (secret: KubeDocument) => new Redactor(secret, [], []).value([], secret) as KubeDocument;
  return printManifests(manifests.map((manifest) => (isSecretKind(manifest) ? masked(manifest) : manifest)));
}
