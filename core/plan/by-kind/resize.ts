// From Kubernetes 1.33, a running Pod can get other resources, but only through its `resize` subresource.
import { endOf } from "../../kinds/completion";
import { DECLARED_CONTAINER_LISTS, isInResources } from "../../kinds/pod-changes";
import { isApiError } from "../../kube/errors";
import type { Draft } from "../../merge/draft";
import type { PatchOperation } from "../../model/change-set";
import { dig, equal, objectsIn } from "../../model/json";
import type { Json } from "../../model/json";
import { marksOf } from "../../model/marks";
import { groupKind, uidOf } from "../../model/object";
import { withNote } from "../../model/plan";
import { dryRun } from "../object/dry-run";
import { deferred, onObject } from "../object/operations";
import type { ObjectChange, OnlineScope } from "../scope";

/** A JSON patch, which lands only on the resources that were planned against. */
function resizePatch({ live, expected }: Draft): Json {
  const steps = DECLARED_CONTAINER_LISTS.flatMap((list) =>
    objectsIn(dig(live, "spec", list)).flatMap(({ name, resources = {} }, index) => {
      const value =
        objectsIn(dig(expected, "spec", list)).find((container) => container.name === name)?.resources ?? {};
      const path = `/spec/${list}/${index}/resources`;
      return equal(resources, value)
        ? []
        : [
            { op: "test", path, value: resources },
            { op: "replace", path, value },
          ];
    }),
  );
  return [{ op: "test", path: "/metadata/uid", value: uidOf(live) }, ...steps];
}

/** For a change that the server has refused as an update. Undefined unless a resize brings it about. */
export async function planResize(
  scope: OnlineScope,
  update: ObjectChange,
  draft: Draft,
): Promise<ObjectChange | undefined> {
  const { target } = update;
  const { live } = draft;
  if (groupKind(live) !== "Pod" || endOf(live)) return undefined;
  const refused = draft.immutableChanges;
  if (refused.length === 0 || !refused.every(({ path }) => isInResources(path))) return undefined;

  const plan = withNote(update.plan, "It is resized in place.");
  const body = resizePatch(draft);
  const resize: PatchOperation = {
    verb: "patch",
    ...onObject(target, plan),
    subresource: "resize",
    preconditions: {},
    body,
  };
  // The server may be older, the permission missing, or the change one that no resize makes, such as of the QoS class.
  if (isApiError((await dryRun(scope, resize)).answer)) return undefined;

  const { stack, owner } = marksOf(live);
  const isAll = plan.changes.length === refused.length && stack === scope.marks.stack && owner === scope.marks.owner;
  return { ...update, plan, operations: isAll ? [resize] : [{ ...resize, interim: true }, deferred(target, plan)] };
}
