// What follows the first failure in the error of an up that was rolled back.
import { describeRef } from "../model/object";
import type { Ref } from "../model/object";
import type { RollbackSummary } from "../model/rollback";
import { listed } from "./words";

const MAX_NAMED = 10;

const some = (refs: readonly Ref[]) => listed(refs.map(describeRef), MAX_NAMED);

function readiness({ isReady, staying, unreadyBefore, failure }: RollbackSummary): string {
  if (failure !== undefined) return `The rollback failed, and the next up goes on from here:\n${failure}`;
  if (unreadyBefore.length > 0)
    return `The result is not known to be ready: ${some(unreadyBefore)} had not been before this up either.`;
  if (!isReady) return "Nothing was awaited, so it is not known whether the result is ready.";
  return staying.length > 0 ? "What was put back is ready." : "The old state is ready.";
}

export function describeRollback(summary: RollbackSummary): string {
  const { putBack, deleted, staying, failure } = summary;
  if (putBack.length + deleted.length + staying.length === 0 && failure === undefined) {
    return "This up had changed none of the resource's objects, so none was rolled back.";
  }
  return [
    "Rolled back, as onFailure is rollback.",
    ...(putBack.length > 0 ? [`Put back: ${some(putBack)}.`] : []),
    ...(deleted.length > 0 ? [`Deleted, as this up had created them: ${some(deleted)}.`] : []),
    ...staying.map(
      ({ ref, reason }) => `Not put back, and still managed: ${describeRef(ref)} (${reason.replace(/\.$/, "")}).`,
    ),
    readiness(summary),
  ].join("\n");
}
