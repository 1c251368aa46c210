// Sends one write, as a dry run or for real, and words its failure.
import type { WriteOperation } from "../model/change-set";
import { UserError } from "../model/errors";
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
  const options = { fieldManager, ...callbacks };
  if (Array.isArray(body)) return cluster.patch(ref, body, dryRun, options);
  const guarded = withMetadata(body as KubeDocument, preconditions);
  return operation.verb === "patch"
    ? cluster.patch(ref, guarded, dryRun, options)
    : cluster.apply(guarded, dryRun, options);
}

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
  const invalid = error.code === 400 || error.code === 422 || error.malformed;
  return invalid ? `${failure} Fix the manifest${origin ? ` at ${origin}` : ""}.` : failure;
}
