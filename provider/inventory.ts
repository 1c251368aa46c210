// Reads `pulumi stack export`.
import { isCrd, refOf } from "../core";
import type { InventoryResource, Program, Ref, StackInventory, State } from "../core";
import { holdsObjects } from "./stored/deployment";
import type { Deployment, StateResource } from "./stored/deployment";
import { legacyObject, resourceName } from "./stored/legacy";
import { decodePublicState, decodeState } from "./stored/outputs";

/** `pulumi stack export --show-secrets` wraps a secret, as JSON. Undefined for one that is still encrypted. */
function reveal(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  const plaintext = (value as { plaintext?: string } | undefined)?.plaintext;
  return plaintext === undefined ? undefined : (JSON.parse(plaintext) as string);
}

type PublicProgram = Program & { readonly secretRefs?: Ref[] };

function programOf({ inputs }: StateResource): PublicProgram | undefined {
  const text = reveal(((inputs?.objects ?? inputs) as { __program?: unknown } | undefined)?.__program);
  return text ? (JSON.parse(text) as PublicProgram) : undefined;
}

function describeResource(resource: StateResource): InventoryResource[] {
  const text = reveal(resource.outputs?.__state);
  if (!text) return [];
  const { marks, cluster, records } = decodePublicState(text);
  const program = programOf(resource);
  // Earlier releases did not tell a chart's crds/ from its templates, so all of its CRDs count.
  const chartCrds = program?.objects.filter(
    ({ manifest, keep, origin }) => isCrd(manifest) && (keep ?? origin?.startsWith("helm ")),
  );
  return [
    {
      urn: resource.urn,
      name: resourceName(resource.urn),
      owner: marks.owner,
      cluster,
      records: resource.retainOnDelete ? records.map((record) => ({ ...record, retain: true })) : records,
      protect: resource.protect === true,
      ownSettings: program?.ownSettings ?? {},
      ownKubeconfig: program?.ownKubeconfig ?? true,
      chartCrds: chartCrds?.map(({ manifest }) => manifest.metadata.name) ?? [],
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
    interrupted: interrupted.map(({ objects, secretRefs = [], ownSettings }) => ({
      refs: [...objects.map(({ manifest }) => refOf(manifest)), ...secretRefs],
      ownSettings,
    })),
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
