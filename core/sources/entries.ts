// Reads the args of `Manifests` that hold one source or a list of them, any of which may be unknown or secret.
import { UserError } from "../model/errors";
import { hasUnknown, UNKNOWN } from "../model/json";
import type { Json, Pointer } from "../model/json";
import { requireSome, secretsUnder, toSources, unknownSource } from "./document";
import type { Source } from "./document";
import { readFiles } from "./files";
import { parseKustomization, readKustomization } from "./kustomize";
import { withSecretLocations } from "./secret-location";
import { parseManifests } from "./yaml";

interface Entry {
  readonly value: Json;
  readonly origin: string;
  readonly secrets: Pointer[];
}

function textOf({ value, origin }: Entry): string {
  if (typeof value !== "string") throw new UserError(`${origin} must be a string.`);
  return value;
}

type Found = Source[] | Promise<Source[]>;

interface Readers {
  warn(message: string): void;
  chart(entry: Entry): Found;
}

const each = async (entries: Entry[], read: (entry: Entry) => Found) =>
  (await Promise.all(entries.map(async (entry) => read(entry)))).flat();

const READ = {
  objects: (entries) => each(entries, ({ value, origin, secrets }) => toSources(value, origin, secrets)),
  yaml: (entries) => each(entries, (entry) => parseManifests(textOf(entry), entry.origin, entry.secrets.length > 0)),
  files(entries, { warn }) {
    const secret = entries.filter(({ secrets }) => secrets.length > 0);
    return withSecretLocations(secret.map(textOf), () => readFiles(entries.map(textOf), warn));
  },
  kustomize: (entries) =>
    each(entries, ({ value, origin, secrets }) => {
      if (hasUnknown(value)) return [unknownSource(origin)];
      const target = parseKustomization(value, origin);
      return withSecretLocations(secrets.length > 0 ? [target.path] : [], () => readKustomization(target));
    }),
  helm: (entries, { chart }) => each(entries, chart),
} satisfies Record<string, (entries: Entry[], readers: Readers) => Found>;

export async function readSourceArg(
  arg: keyof typeof READ,
  { value = null, secrets }: { value?: Json; secrets: Pointer[] },
  readers: Readers,
): Promise<Source[]> {
  const entries = Array.isArray(value)
    ? value.map((item, index) => ({ value: item, origin: `${arg}[${index}]`, secrets: secretsUnder(secrets, index) }))
    : [{ value, origin: arg, secrets }];
  const unknown = entries.filter((entry) => entry.value === UNKNOWN).map(({ origin }) => unknownSource(origin));
  if (unknown.length > 0 && arg === "files") return unknown;
  const known = entries.filter((entry) => entry.value !== UNKNOWN);
  const found = [...(await READ[arg](known, readers)), ...unknown];
  return arg === "objects" ? found : requireSome(found, `\`${arg}\``);
}
