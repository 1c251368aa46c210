// Sends one write, as a dry run or for real, and words its failure.
import type { WriteOperation } from "../model/change-set";
import { UserError, withSharedAdvice } from "../model/errors";
import { describeRef } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import type { Cluster, WriteOptions } from "./cluster";
import { ClusterError, isApiError } from "./errors";

/** Server-side apply ignores a version when it creates, and no object that exists is still at this one. */
const BEFORE_ANY_VERSION = "1";

function withMetadata(object: KubeDocument, more: object): KubeDocument {
  return { ...object, metadata: { ...object.metadata, ...more } };
}

/** For a replacement, this is its second half. */
export function sendWrite(
  cluster: Cluster,
  operation: WriteOperation,
  dryRun: boolean,
  callbacks: Pick<WriteOptions, "onWarning" | "lookFor"> = {},
): Promise<KubeDocument> {
  if (operation.verb === "create" || operation.verb === "replace") {
    const { body, literal } = operation;
    if (literal) return cluster.create(body, dryRun, callbacks);
    return cluster.apply(withMetadata(body, { resourceVersion: BEFORE_ANY_VERSION }), dryRun, callbacks);
  }
  const { ref, body, preconditions, fieldManager } = operation;
  const subresource = operation.verb === "patch" ? operation.subresource : undefined;
  const options = { fieldManager, subresource, ...callbacks };
  if (Array.isArray(body)) return cluster.patch(ref, body, dryRun, options);
  const guarded = withMetadata(body as KubeDocument, preconditions);
  return operation.verb === "patch"
    ? cluster.patch(ref, guarded, dryRun, options)
    : cluster.apply(guarded, dryRun, options);
}

const MIGRATE_STORAGE = [
  "the cluster must first stop storing that version. For each such CRD:",
  "1. Apply a CRD that has both versions, with the new one as its storage version. For a chart, that is usually an earlier release.",
  "2. Store its objects anew: kubectl get CRD --all-namespaces --output=json | kubectl replace --filename=-",
  `3. Record that: kubectl patch crd CRD --subresource=status --type=merge --patch='{"status":{"storedVersions":["NEW_VERSION"]}}'`,
].join("\n");

/** A failure in the words `Deployment prod/web: …`. `mask` takes secrets out of what the server said. */
export function describeFailure(
  { ref, origin }: { ref: Ref; origin?: string },
  error: unknown,
  mask: (text: string) => string,
): string {
  if (!(error instanceof UserError)) throw error;
  if (error instanceof ClusterError) return error.message;
  const failure = `${describeRef(ref)}: ${mask(error.message).replace(/\.?$/, ".")}`;
  if (!isApiError(error)) return failure;
  if (error.denied) return `${failure} Grant that permission.`;
  if (error.deniedByAdmission) return `${failure} Change the manifest, or the policy.`;
  if (error.onlyPortTaken) return `${failure} Choose another, or remove the Service that has it in an up of its own.`;
  if (error.dropsStoredVersion) return withSharedAdvice(failure, MIGRATE_STORAGE);
  const invalid = error.code === 400 || error.code === 422 || error.malformed;
  return invalid ? `${failure} Fix the manifest${origin ? ` at ${origin}` : ""}.` : failure;
}
