// Deletes objects, or lets go of them.
import { about, isApiError } from "../kube/errors";
import { rankOf } from "../kinds/kinds";
import { settleAll } from "../model/errors";
import { groupBy } from "../model/group";
import { OWNER_LABEL, STACK_LABEL, STACK_NAME_ANNOTATION } from "../model/marks";
import { refOf } from "../model/object";
import type { KubeDocument } from "../model/object";
import type { ClusterSession } from "../plan/run";
import { waitUntilGone } from "./wait";
import type { Waiter } from "./wait";

/** Deletes in the reverse of the order of creation. */
export async function deleteObjects(
  waiter: Waiter,
  objects: readonly KubeDocument[],
  waits: (live: KubeDocument) => boolean,
): Promise<void> {
  const waves = groupBy(objects, (object) => String(rankOf(object))).sort((a, b) => rankOf(b[0]!) - rankOf(a[0]!));
  for (const wave of waves) {
    const gone = await settleAll(
      wave.map((object) =>
        waiter.session.cluster.delete(object).catch((error: unknown) => Promise.reject(about(refOf(object), error))),
      ),
    );
    await waitUntilGone(
      waiter,
      wave.filter((object, index) => !gone[index] && waits(object)),
    );
  }
}

/** Takes our marks off, so that anyone may adopt the object. */
export async function release({ cluster }: ClusterSession, live: KubeDocument): Promise<void> {
  const metadata = {
    uid: live.metadata.uid,
    labels: { [STACK_LABEL]: null, [OWNER_LABEL]: null },
    annotations: { [STACK_NAME_ANNOTATION]: null },
  };
  await cluster.patch(refOf(live), { metadata }, false).catch((error: unknown) => {
    if (!isApiError(error) || !(error.notFound || error.conflict)) throw about(refOf(live), error);
  });
}
