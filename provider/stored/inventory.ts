// Reads `pulumi stack export`.
import type { InterruptedResource, InventoryResource, PublicRecord, StackInventory, State } from "../../core/model";
import { holdsObjects } from "./deployment";
import type { Deployment, StateResource } from "./deployment";
import { decodeHead, decodeSummary, headParts } from "./inputs";
import type { ProgramSummary } from "./inputs";
import { pulumiKubernetesObject, resourceName } from "./pulumi-kubernetes";
import { decodePublicState, decodeState, parsePublicPart } from "./outputs";

/** `pulumi stack export --show-secrets` wraps a secret, as JSON. Undefined for one that is still encrypted. */
function reveal(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  const plaintext = (value as { plaintext?: string } | undefined)?.plaintext;
  return plaintext === undefined ? undefined : (JSON.parse(plaintext) as string);
}

function programOf({ inputs }: StateResource): ProgramSummary | undefined {
  const parts = headParts<unknown>(inputs ?? {});
  const [__program, __secrets] = [reveal(parts.__program), reveal(parts.__secrets)];
  if (!__program) return undefined;
  const summary = decodeSummary(__program);
  if (!summary.secretSettings || !__secrets) return summary;
  return { ...summary, ownSettings: decodeHead({ __program, __secrets }).ownSettings, secretSettings: undefined };
}

/** A create failed, and Pulumi had no room for its records. */
function lostItsRecords({ initErrors, outputs }: StateResource): boolean {
  const text = initErrors?.length ? reveal(outputs?.__state) : undefined;
  return text !== undefined && decodePublicState(text).records.length === 0;
}

function asInterrupted(resource: StateResource): InterruptedResource[] {
  const program = programOf(resource);
  if (!program || program.patch) return [];
  const { refs, ownSettings, secretSettings } = program;
  // Rules that cannot be read may retain anything.
  return [
    {
      refs,
      ownSettings: secretSettings?.includes("rules") ? { ...ownSettings, rules: [{ retain: true }] } : ownSettings,
    },
  ];
}

function describeResource(resource: StateResource): InventoryResource[] {
  const text = reveal(resource.outputs?.__state);
  if (!text) return [];
  const { marks, cluster } = parsePublicPart(text);
  const program = programOf(resource);
  const retained = (record: PublicRecord) => (resource.retainOnDelete ? { ...record, retain: true } : record);
  let records: PublicRecord[] | undefined;
  return [
    {
      urn: resource.urn,
      name: resourceName(resource.urn),
      owner: marks.owner,
      cluster,
      // Most runs never ask, and unpacking a large stack takes time.
      get records() {
        return (records ??= decodePublicState(text).records.map(retained));
      },
      protect: resource.protect === true,
      customTimeouts: program?.customTimeouts,
      ownSettings: program?.ownSettings ?? {},
      encryptedSettings: program?.secretSettings,
      ownKubeconfig: program?.ownKubeconfig ?? true,
      chartCrds: program?.chartCrds ?? [],
    },
  ];
}

export function inventoryOf({ deployment }: Deployment): StackInventory {
  const resources = deployment?.resources ?? [];
  const pending = (deployment?.pending_operations ?? [])
    .filter(({ type }) => type === "creating" || type === "updating")
    .map(({ resource }) => resource);
  return {
    resources: resources.filter(holdsObjects).flatMap(describeResource),
    interrupted: [...pending, ...resources.filter(holdsObjects).filter(lostItsRecords)].flatMap(asInterrupted),
    pulumiKubernetes: resources.flatMap((resource) => pulumiKubernetesObject(resource) ?? []),
  };
}

/** The whole state of each resource, from an export with its secrets shown. */
export function statesIn({ deployment }: Deployment): State[] {
  return (deployment?.resources ?? []).filter(holdsObjects).flatMap(({ outputs }) => {
    const [__state, __secrets] = [reveal(outputs?.__state), reveal(outputs?.__secrets)];
    return __state && __secrets ? decodeState({ __state, __secrets }) : [];
  });
}
