// Reads `pulumi stack export`.
import type { InventoryResource, PublicRecord, StackInventory, State } from "../core/model";
import { holdsObjects } from "./stored/deployment";
import type { Deployment, StateResource } from "./stored/deployment";
import { decodeSummary } from "./stored/inputs";
import type { ProgramSummary } from "./stored/inputs";
import { legacyObject, resourceName } from "./stored/legacy";
import { decodePublicState, decodeState, parsePublicPart } from "./stored/outputs";

/** `pulumi stack export --show-secrets` wraps a secret, as JSON. Undefined for one that is still encrypted. */
function reveal(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  const plaintext = (value as { plaintext?: string } | undefined)?.plaintext;
  return plaintext === undefined ? undefined : (JSON.parse(plaintext) as string);
}

function programOf({ inputs }: StateResource): ProgramSummary | undefined {
  const text = reveal(((inputs?.objects ?? inputs) as { __program?: unknown } | undefined)?.__program);
  return text ? decodeSummary(text) : undefined;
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
      ownSettings: program?.ownSettings ?? {},
      ownKubeconfig: program?.ownKubeconfig ?? true,
      chartCrds: program?.chartCrds ?? [],
    },
  ];
}

export function inventoryOf({ deployment }: Deployment): StackInventory {
  const resources = deployment?.resources ?? [];
  const interrupted = (deployment?.pending_operations ?? [])
    .filter(({ type }) => type === "creating" || type === "updating")
    .flatMap(({ resource }) => programOf(resource) ?? []);
  return {
    resources: resources.filter(holdsObjects).flatMap(describeResource),
    interrupted: interrupted.map(({ refs, ownSettings }) => ({ refs, ownSettings })),
    legacy: resources.flatMap((resource) => legacyObject(resource) ?? []),
  };
}

/** The whole state of each resource, from an export with its secrets shown. */
export function statesIn({ deployment }: Deployment): State[] {
  return (deployment?.resources ?? []).filter(holdsObjects).flatMap(({ outputs }) => {
    const [__state, __secrets] = [reveal(outputs?.__state), reveal(outputs?.__secrets)];
    return __state && __secrets ? decodeState({ __state, __secrets }) : [];
  });
}
