// The two writes, real or dry, and the wording of their failures.
import type { Cluster } from "../kube/cluster";
import { ClusterError } from "../kube/errors";
import type { ApiError } from "../kube/errors";
import { UserError } from "../model/errors";
import { withMarks } from "../model/marks";
import type { Marks } from "../model/marks";
import { describeRef } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import type { Draft } from "../merge/draft";
import type { Normalized } from "../merge/normalize";
import { Redactor } from "../secrets/redact";
import type { Target } from "./scope";

export function writeNew(
  cluster: Cluster,
  { manifest, literal }: Normalized,
  marks: Marks,
  dryRun: boolean,
): Promise<KubeDocument> {
  const object = withMarks(manifest, marks);
  return literal ? cluster.create(object, dryRun) : cluster.apply(object, dryRun);
}

/** Lands only on the version that was planned against, so nothing written since is lost. */
export function writeDraft(
  cluster: Cluster,
  ref: Ref,
  draft: Draft,
  marks: Marks,
  dryRun: boolean,
): Promise<KubeDocument> {
  const { uid, resourceVersion } = draft.live.metadata;
  const { patch, body } = draft;
  const base = (patch ?? body) as KubeDocument;
  const object = withMarks({ ...base, metadata: { ...base.metadata, uid, resourceVersion } }, marks);
  return patch ? cluster.patch(ref, object, dryRun) : cluster.apply(object, dryRun);
}

/** A failure in the words `Deployment prod/web: …`, free of the object's secrets. */
export function objectProblem({ ref, normalized, desired }: Target, error: unknown, draft?: Draft): string {
  if (!(error instanceof UserError)) throw error;
  if (error instanceof ClusterError) return error.message;
  const redactor = draft?.redactor ?? new Redactor(ref, normalized.secrets, [normalized.manifest]);
  const { code, denied, malformed } = error as Partial<ApiError>;
  const invalid = code === 400 || code === 422 || malformed;
  const advice = denied
    ? " Grant that permission."
    : invalid
      ? ` Fix the manifest${desired.origin ? ` at ${desired.origin}` : ""}.`
      : "";
  return `${describeRef(ref)}: ${redactor.text(error.message).replace(/\.?$/, ".")}${advice}`;
}
