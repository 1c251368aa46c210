import { holdsObjects } from "./deployment";
import type { StateResource } from "./deployment";
import { legacyObject } from "./legacy";
import type { LegacyObject } from "./legacy";
import { decodePublicState } from "./state";
import type { Applied } from "./state";

/** What the other resources in the stack's state manage. */
export interface StackInventory {
  /** The objects of pulumi-kubernetes resources. */
  readonly legacy: LegacyObject[];
  /** What our own resources last applied, by owner and uid. Objects that hold a secret are left out. */
  readonly applied: (owner: string | undefined, uid: string | undefined) => Applied | undefined;
}

export function neighboursIn(resources: StateResource[]): StackInventory {
  const states = resources
    .filter(holdsObjects)
    .flatMap(({ outputs }) => (typeof outputs?.__state === "string" ? decodePublicState(outputs.__state) : []));
  const applied = new Map(
    states.flatMap(({ marks, records }) => records.map((record) => [`${marks.owner} ${record.uid}`, record.applied])),
  );
  return {
    legacy: resources.flatMap((resource) => legacyObject(resource) ?? []),
    applied: (owner, uid) => applied.get(`${owner} ${uid}`),
  };
}
