// Which sources each class of resource reads.
import { readChart } from "../../core/helm";
import { isCrd } from "../../core/kinds";
import { hasUnknown, UNKNOWN, UserError } from "../../core/model";
import type { Json, KubeDocument, Pointer } from "../../core/model";
import {
  parseKustomization,
  parseManifests,
  readFiles,
  readKustomization,
  requireSome,
  secretsUnder,
  toSources,
  Transformer,
  unknownSource,
  withSecretLocations,
} from "../../core/sources";
import type { Source, Transform } from "../../core/sources";
import type { KubeObjectArgs, ManifestsArgs } from "../args";
import type { Definition } from "../build";
import { readConstructs } from "./cdk8s";

export function oneManifest(args: KubeObjectArgs): Definition {
  return {
    args: args ?? {},
    sourceArgs: ["manifest"],
    single: true,
    async load(resolver) {
      const { value, secrets } = await resolver.resolve(args?.manifest, "manifest");
      const sources = toSources(value, "manifest", secrets);
      if (sources.length !== 1) throw new UserError("manifest is a List. Give it to Manifests, as one of its objects.");
      return sources;
    },
  };
}

const SOURCES = ["objects", "yaml", "files", "cdk8s", "kustomize", "helm"] as const;

interface Entry {
  readonly value: Json;
  readonly origin: string;
  readonly secrets: Pointer[];
}

function textOf({ value, origin }: Entry): string {
  if (typeof value !== "string") throw new UserError(`${origin} must be a string.`);
  return value;
}

export function manySources(name: string, args: ManifestsArgs, warn: (message: string) => void): Definition {
  return {
    args: args ?? {},
    sourceArgs: [...SOURCES, "transform"],
    single: false,
    async load(resolver, destination, stack) {
      if (SOURCES.every((source) => args?.[source] === undefined)) {
        throw new UserError(`It has no source. Give it some of: ${SOURCES.join(", ")}.`);
      }
      const all = async (
        source: (typeof SOURCES)[number],
        read: (entries: Entry[]) => Source[] | Promise<Source[]>,
      ) => {
        if (args[source] === undefined) return [];
        const { value = null, secrets } = await resolver.resolve(args[source], source);
        const entries = Array.isArray(value)
          ? value.map((item, index) => ({
              value: item,
              origin: `${source}[${index}]`,
              secrets: secretsUnder(secrets, index),
            }))
          : [{ value, origin: source, secrets }];
        const unknown = entries.filter((entry) => entry.value === UNKNOWN).map(({ origin }) => unknownSource(origin));
        if (unknown.length > 0 && source === "files") return unknown;
        const found = [...(await read(entries.filter((entry) => entry.value !== UNKNOWN))), ...unknown];
        return source === "objects" ? found : requireSome(found, `\`${source}\``);
      };
      const each = (source: (typeof SOURCES)[number], read: (entry: Entry) => Source[] | Promise<Source[]>) =>
        all(source, async (entries) => (await Promise.all(entries.map(async (entry) => read(entry)))).flat());

      const transformer =
        args.transform &&
        new Transformer(args.transform as Transform, (result, what) => resolver.resolve(result, what));
      const finalForm = transformer
        ? async (manifest: KubeDocument) => (await transformer.apply({ manifest, origin: "helm" }))[0]?.manifest
        : undefined;

      const others = Promise.all([
        each("objects", ({ value, origin, secrets }) => toSources(value, origin, secrets)),
        each("yaml", (entry) => parseManifests(textOf(entry), entry.origin, entry.secrets.length > 0)),
        all("files", (entries) => {
          const secret = entries.filter(({ secrets }) => secrets.length > 0);
          return withSecretLocations(secret.map(textOf), () => readFiles(entries.map(textOf), warn));
        }),
        args.cdk8s === undefined ? [] : readConstructs(args.cdk8s, resolver),
        each("kustomize", ({ value, origin, secrets }) => {
          if (hasUnknown(value)) return [unknownSource(origin)];
          const target = parseKustomization(value, origin);
          return withSecretLocations(secrets.length > 0 ? [target.path] : [], () => readKustomization(target));
        }),
      ]);
      const charts = each("helm", async ({ value, secrets }) => {
        const [prerequisites, own] = await Promise.all([stack?.prerequisites(), others]);
        const ownCrds = own.flat().flatMap(({ manifest }) => (isCrd(manifest) ? manifest : []));
        const cluster = destination.cluster();
        return readChart(value, secrets, {
          releaseName: name,
          namespace: destination.namespace(),
          cluster: destination.offline ? "none" : cluster && (stack?.shared(cluster) ?? cluster),
          crds: [...(prerequisites?.crds ?? []), ...ownCrds],
          lacksPrerequisites: prerequisites?.areMissing,
          previousState: stack?.previousState,
          finalForm,
          warn,
        });
      });
      const sources = (await Promise.all([others, charts])).flat(2);
      return transformer ? transformer.applyToAll(sources) : sources;
    },
  };
}
