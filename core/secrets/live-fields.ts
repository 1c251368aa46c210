// Which fields of a live object are secret as outputs. It may hold what any resource of the stack wrote to it.
import { field, keysOf } from "../model/json";
import { marksOf } from "../model/marks";
import { groupKind, refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import { isPatchManager } from "../model/patch";
import type { SecretSet } from "./secret-set";

/** The top-level fields that have been written by resources whose secrets are not in the set. */
export function fieldsOfUnknownWriters(secrets: SecretSet, live: KubeDocument): string[] {
  const { owner, stackName } = marksOf(live);
  if (owner && stackName && !secrets.knowsOwnerOf(refOf(live))) return Object.keys(live);
  return (live.metadata.managedFields ?? [])
    .filter(({ manager = "" }) => isPatchManager(manager) && !secrets.knowsPatch(manager))
    .flatMap(({ fieldsV1 }) => [...keysOf(fieldsV1)].map((key) => key.replace(/^f:/, "")));
}

/** The top-level fields that are secret. With `inDoubt`, so are those that a writer whom the set does not know has set. */
export function secretFieldsOf(secrets: SecretSet, live: KubeDocument, { inDoubt }: { inDoubt: boolean }): string[] {
  // Only another stack knows which of its values are secret. A Service's address has to stay usable.
  const doubts = inDoubt && groupKind(live) !== "Service" ? fieldsOfUnknownWriters(secrets, live) : [];
  const mayBeSecret = (name: string) => doubts.includes(name) && name !== "metadata" && name !== "status";
  return Object.keys(live)
    .filter((name) => name !== "apiVersion" && name !== "kind")
    .filter((name) => mayBeSecret(name) || secrets.isInField(refOf(live), name, field(live, name)));
}
