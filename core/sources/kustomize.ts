import { isConfig } from "../kinds/kinds";
import { UserError } from "../model/errors";
import { field, isObject } from "../model/json";
import type { Json } from "../model/json";
import { unknownKey } from "../rules/unknown-key";
import { contentHash } from "./content-hash";
import { requireSome } from "./document";
import type { Source } from "./document";
import { runProgram } from "./program";
import { parseManifests } from "./yaml";

export interface Kustomization {
  readonly path: string;
  readonly enableHelm?: boolean;
  readonly loadRestrictor?: "rootOnly" | "none";
}

const KEYS = ["path", "enableHelm", "loadRestrictor"];

/** Reads a `kustomize` argument. `what` names it in errors. */
export function parseKustomization(value: Json, what: string): Kustomization {
  if (typeof value === "string") return { path: value };
  const unknown = isObject(value) && Object.keys(value).find((key) => !KEYS.includes(key));
  if (unknown) throw new UserError(`${what}.${unknown}: ${unknownKey(unknown, KEYS)}`);
  const [path, enableHelm = false, loadRestrictor = "rootOnly"] = KEYS.map((key) => field(value, key));
  if (typeof path !== "string") throw new UserError(`${what} must be a string, or an object with a path.`);
  if (typeof enableHelm !== "boolean") throw new UserError(`${what}.enableHelm must be true or false.`);
  if (loadRestrictor !== "rootOnly" && loadRestrictor !== "none")
    throw new UserError(`${what}.loadRestrictor must be "rootOnly" or "none".`);
  return { path, enableHelm, loadRestrictor };
}

/** kustomize's advice names its own flags, if it gives any. */
function withWayOut(error: Error, target: string): Error {
  if (error.message.includes("must specify --enable-helm"))
    return new UserError(`${target} has helmCharts. Allow them with enableHelm: true, or --enable-helm for render.`);
  const file = /security; file '(.*?)' is not in or below/.exec(error.message)?.[1];
  if (file === undefined) return error;
  return new UserError(
    `${target} reads ${file}, which is outside the folder of the kustomization that names it. Allow that with loadRestrictor: "none", or --load-restrictor=none for render.`,
  );
}

export async function readKustomization({
  path: target,
  enableHelm,
  loadRestrictor,
}: Kustomization): Promise<Source[]> {
  const args = [
    ...(enableHelm ? ["--enable-helm"] : []),
    ...(loadRestrictor === "none" ? ["--load-restrictor=LoadRestrictionsNone"] : []),
    "--",
    target,
  ];
  const build = async () =>
    (await runProgram("kustomize", ["build", ...args])) ?? runProgram("kubectl", ["kustomize", ...args]);
  const output = await build().catch((error: Error) => {
    throw withWayOut(error, target);
  });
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
