// Old hashed config stays while a revision uses it, so that `kubectl rollout undo` works.
import type { ObjectRecord } from "../../model/state";
import type { ObjectChange, Scope } from "../scope";

/** A renamed set takes over the old config of its former self, so that someone prunes it in the end. */
export async function inheritHashedConfig(
  { stack, marks }: Scope,
  changes: readonly ObjectChange[],
): Promise<ObjectRecord[]> {
  const formerOwners = new Set(changes.flatMap(({ formerOwner }) => formerOwner ?? []));
  formerOwners.delete(marks.owner);
  const resources = formerOwners.size > 0 ? ((await stack.inventory())?.resources ?? []) : [];
  return resources
    .filter(({ owner }) => formerOwners.has(owner))
    .flatMap(({ owner, records }) =>
      records
        .filter(({ hashed }) => hashed)
        .map((record) => {
          const { apiVersion, kind, namespace, name } = record.ref;
          // Its name says what it holds, so the content need not be carried along.
          const applied = { declared: { apiVersion, kind, metadata: { namespace, name } } };
          return { ...record, owner: record.owner ?? owner, dropped: true, applied };
        }),
    );
}
