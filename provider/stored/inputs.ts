// A program as it travels from the SDK to the provider. Pulumi stores it as the resource's inputs.
import { holdsData, isCrd } from "../../core/kinds";
import { describeRef, hasSecrets, refOf } from "../../core/model";
import type { Desired, KubeDocument, Program, Ref, Release, Settings } from "../../core/model";
import { pack, unpack } from "./packed";
import type { Packed } from "./packed";

/** Pulumi is much faster with strings than with maps. Its diff leaves out properties named `__…`. */
export interface Inputs {
  readonly objects: {
    /** The resource's own settings, and the names of the objects. */
    readonly __program: string;
    /** Secret: the objects. Policies never see an input named `__…`, and Pulumi's diff prints any other unless it is secret. */
    readonly manifests: string;
    /** Only for Pulumi's diff to show, which is all that a preview says of a resource that is deleted. */
    readonly names: Record<string, string>;
  };
  /**
   * Secret: the kubeconfig, the stack's settings, own settings that are secret, and the Helm releases. After a failed
   * update, Pulumi encrypts the output of this name only because this input is secret.
   */
  readonly __secrets: string;
}

/** The two inputs that hold a program's head. */
interface HeadParts<T = string> {
  readonly __program: T;
  readonly __secrets: T;
}

/** Format 1 stored both at the top, and format 2 both in `objects`. */
export function headParts<T>(inputs: { objects?: Partial<HeadParts<T>> } & Partial<HeadParts<T>>): HeadParts<T> {
  return { ...inputs, ...inputs.objects } as HeadParts<T>;
}

/** Sent along with the inputs, and taken off by `check` before Pulumi stores them. */
export interface Transient {
  readonly __preview?: boolean;
  /** Why the program's arguments are unusable. Reported by the provider, which can do so without a stack trace. */
  readonly __problem?: string;
  /** Carries the dependencies of the Outputs that went into the strings. */
  readonly __after?: unknown;
  /** For a companion resource: it comes from the plugin, and the program may declare more after it. */
  readonly __early?: boolean;
}

export interface PrunerInputs {
  /** The URN of the set. */
  readonly __prunes: string;
}

/** What can be read of a program without the stack's key. */
export interface ProgramSummary extends Omit<Program, "objects" | "kubeconfig" | "releases" | "stackSettings"> {
  /** Names are never secret. After a killed run, they tell what it may have written. */
  readonly refs: Ref[];
  /** The names of the CRDs from a chart's `crds/`. */
  readonly chartCrds: string[];
}

type StoredSummary = Omit<ProgramSummary, "refs"> & { readonly refs: Packed<Ref> };
type Format1Program = Omit<Program, "kubeconfig" | "releases"> & { readonly secretRefs?: Ref[] };

/** What a policy is shown beside the program's objects. */
export interface ForPolicies {
  /** Hooks, and objects whose names are not known yet. */
  readonly others: KubeDocument[];
  /** For objects that name none. */
  readonly namespace?: string;
}

/** Tells it from an input named `manifests` on a resource that is not ours. */
const PREFIX = "kubesteady:";

// Format 1 did not tell a chart's crds/ from its templates, so all of its CRDs count.
const chartCrdsIn = (objects: readonly Desired[]) =>
  objects
    .filter(({ manifest, keep, origin }) => isCrd(manifest) && (keep ?? origin?.startsWith("helm ")))
    .map(({ manifest }) => manifest.metadata.name);

/** Pulumi prints every name whenever the resource changes, and is slow with large maps. */
const MAX_NAMES = 100;

/** Each object's API version by its name. Where there are too many, those that hold data come first. */
function namesOf(objects: readonly Desired[]): Record<string, string> {
  const all = objects.map(({ manifest }) => manifest);
  const shown = [...all.filter(holdsData), ...all.filter((manifest) => !holdsData(manifest))].slice(0, MAX_NAMES);
  const names = Object.fromEntries(shown.map((manifest) => [describeRef(refOf(manifest)), manifest.apiVersion]));
  return all.length > shown.length ? { ...names, others: `${all.length - shown.length} more` } : names;
}

function pick(settings: Settings, wanted: (name: string) => boolean): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([name]) => wanted(name)));
}

export function encodeProgram(
  { objects, kubeconfig, releases, stackSettings, ...rest }: Program,
  { others, namespace }: ForPolicies = { others: [] },
): Inputs {
  const refs = pack(objects.map(({ manifest }) => refOf(manifest)));
  const isSecret = (name: string) => rest.secretSettings?.includes(name) === true;
  const ownSettings = pick(rest.ownSettings, (name) => !isSecret(name));
  const secret = { kubeconfig, stackSettings, ownSettings: pick(rest.ownSettings, isSecret) };
  return {
    objects: {
      __program: JSON.stringify({
        ...rest,
        ownSettings,
        refs,
        chartCrds: chartCrdsIn(objects),
      } satisfies StoredSummary),
      names: namesOf(objects),
      manifests: PREFIX + JSON.stringify({ objects: pack(objects), others: pack(others), namespace }),
    },
    __secrets: JSON.stringify({ ...secret, releases: releases && pack(releases) } satisfies SecretPart),
  };
}

/** Reads `__program`, in every format. */
export function decodeSummary(text: string): ProgramSummary {
  const stored = JSON.parse(text) as StoredSummary | Format1Program;
  if ("refs" in stored) return { ...stored, refs: unpack(stored.refs) };
  const { objects, secretRefs = [], ...rest } = stored;
  const refs = [...objects.map(({ manifest }) => refOf(manifest)), ...secretRefs];
  return { ...rest, refs, chartCrds: chartCrdsIn(objects) };
}

/** Reads `manifests`. Undefined if the text is not ours. */
export function decodeManifests(text: string): (ForPolicies & { objects: Desired[] }) | undefined {
  if (!text.startsWith(PREFIX)) return undefined;
  const stored = JSON.parse(text.slice(PREFIX.length)) as Pick<ForPolicies, "namespace"> & {
    objects: Packed<Desired>;
    others: Packed<KubeDocument>;
  };
  return { ...stored, objects: unpack(stored.objects), others: unpack(stored.others) };
}

/** Earlier releases had all settings in `__program`. */
interface SecretPart extends Partial<Pick<Program, "kubeconfig" | "stackSettings" | "ownSettings">> {
  readonly releases?: Packed<Release>;
}

/** A program without its objects, which cost far more to decode. */
export type ProgramHead = Omit<Program, "objects" | "releases">;

/** A refresh passes stored inputs, so this reads every format. */
export function decodeHead(inputs: Inputs | HeadParts): ProgramHead {
  const { __program, __secrets } = headParts(inputs);
  const { refs, chartCrds, ...head } = JSON.parse(__program) as StoredSummary;
  const { releases, ownSettings, ...secret } = JSON.parse(__secrets) as SecretPart;
  return { stackSettings: {}, ...head, ...secret, ownSettings: { ...head.ownSettings, ...ownSettings } };
}

/** Reads the inputs of the running program. */
export function decodeProgram(inputs: Inputs): Program {
  const { releases } = JSON.parse(inputs.__secrets) as SecretPart;
  const objects = decodeManifests(inputs.objects.manifests)?.objects;
  if (!objects) throw new Error("The program's inputs have no manifests.");
  return {
    ...decodeHead(inputs),
    releases: releases && unpack(releases),
    // This has always been the order of the output `objects`.
    objects: [...objects.filter((object) => !hasSecrets(object)), ...objects.filter(hasSecrets)],
  };
}
