import { UserError } from "../model/errors";
import { contentHash, isConfig } from "./content-hash";
import { requireSome } from "./document";
import type { Source } from "./document";
import { runProgram } from "./program";
import { parseManifests } from "./yaml";

export async function readKustomization(target: string): Promise<Source[]> {
  const output =
    (await runProgram("kustomize", ["build", "--", target])) ??
    (await runProgram("kubectl", ["kustomize", "--", target]));
  if (output === undefined)
    throw new UserError(`Building ${target} needs kustomize or kubectl, and neither is on PATH. Install one of them.`);
  const origin = `kustomize ${target}`;
  return requireSome(parseManifests(output, origin), origin).map((source) => {
    // What kustomize has hashed is kept for rollbacks like what we hash.
    const { name } = source.manifest.metadata;
    const hashed = isConfig(source.manifest) && name.endsWith(`-${contentHash(source.manifest)}`);
    return hashed
      ? { ...source, origin, hashed, plainName: name.slice(0, name.lastIndexOf("-")) }
      : { ...source, origin };
  });
}
