// Which sources each class of resource reads.
import { readChart } from "../../core/helm";
import { isCrd } from "../../core/kinds";
import { UserError } from "../../core/model";
import type { Json, KubeDocument, Pointer } from "../../core/model";
import { readSourceArg, toSources, Transformer } from "../../core/sources";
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

export function manySources(name: string, args: ManifestsArgs, warn: (message: string) => void): Definition {
  return {
    args: args ?? {},
    sourceArgs: [...SOURCES, "transform"],
    single: false,
    async load(resolver, destination, stack) {
      if (SOURCES.every((source) => args?.[source] === undefined)) {
        throw new UserError(`It has no source. Give it some of: ${SOURCES.join(", ")}.`);
      }
      const transformer =
        args.transform &&
        new Transformer(args.transform as Transform, (result, what) => resolver.resolve(result, what));
      const finalForm = transformer
        ? async (manifest: KubeDocument) => (await transformer.apply({ manifest, origin: "helm" }))[0]?.manifest
        : undefined;

      const read = async (arg: Exclude<(typeof SOURCES)[number], "cdk8s">): Promise<Source[]> =>
        args[arg] === undefined ? [] : readSourceArg(arg, await resolver.resolve(args[arg], arg), { warn, chart });
      const others = Promise.all([
        read("objects"),
        read("yaml"),
        read("files"),
        args.cdk8s === undefined ? [] : readConstructs(args.cdk8s, resolver),
        read("kustomize"),
      ]);
      async function chart({ value, secrets }: { value: Json; secrets: Pointer[] }): Promise<Source[]> {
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
      }
      const sources = (await Promise.all([others, read("helm")])).flat(2);
      return transformer ? transformer.applyToAll(sources) : sources;
    },
  };
}
