// When the server can be asked about a manifest, and what its refusals mean.
import { isBuiltin } from "../../kinds/kinds";
import { catchApiError, isApiError } from "../../kube/errors";
import type { ApiError } from "../../kube/errors";
import { describeFailure, sendWrite } from "../../kube/write";
import type { Mask } from "../../merge/mask";
import type { WriteOperation } from "../../model/change-set";
import { hasUnknown } from "../../model/json";
import type { KubeDocument, Type } from "../../model/object";
import { Redactor } from "../../secrets/redact";
import type { OnlineScope, Scope, Target } from "../scope";

/** Why the server cannot be asked about this manifest, if it cannot. */
export function cannotAsk({ ref, unserved, schemaChanges }: Target, manifest: KubeDocument): string | undefined {
  if (hasUnknown(manifest)) return "some values are not known yet";
  if (unserved) return `the cluster does not serve ${ref.kind} in ${ref.apiVersion} yet`;
  return schemaChanges ? "its definition changes too" : undefined;
}

/** Why the server is not to be asked about a create or an update of this object, if a rule says so. */
export const skippedByRule = ({ rules }: Scope, { ref }: Target) =>
  rules.for(ref).option("dryRun") === false ? "a rule has dryRun: false" : undefined;

export interface DryRun {
  /** What the server would store, or its refusal. */
  readonly answer: KubeDocument | ApiError;
  readonly warnings?: string[];
}

export async function dryRun({ session, stack }: OnlineScope, operation: WriteOperation): Promise<DryRun> {
  const warnings = new Set<string>();
  const onWarning = (text: string) => warnings.add(stack.mask(text, operation.key));
  const answer = await catchApiError(sendWrite(session.cluster, operation, true, { onWarning }));
  return { answer, warnings: warnings.size > 0 ? [...warnings] : undefined };
}

/**
 * Whether an update may have been refused only for being an update. A policy's denial never counts, whatever it says.
 * A CRD's rules may use any words too, so for a custom resource only a dry run of the create can tell.
 */
export function mayNeedReplacement(type: Type, error: ApiError): boolean {
  if (error.code !== 422 || error.deniedByAdmission) return false;
  return !isBuiltin(type) || error.immutable;
}

const NO_DRY_RUN = "no permission for a dry run";

/** Why a dry run's failure says nothing about the manifest, if it does not. */
export function inconclusive(error: ApiError): string | undefined {
  if (error.denied) return NO_DRY_RUN;
  if (error.webhookUnavailable) return "an admission webhook could not be asked";
  return error.lacksPrerequisite ? "it needs something that does not exist yet" : undefined;
}

export function redactorOf({ ref, normalized }: Target): Redactor {
  return new Redactor(ref, normalized.secrets);
}

/** The server's refusal as a problem of the plan. `mask` is that of the live object, if there is one. */
export function objectProblem(scope: Scope, target: Target, error: unknown, mask?: Mask): string {
  const { stack } = scope;
  const { ref, key, desired } = target;
  const problem = describeFailure({ ref, origin: desired.origin }, error, (text) =>
    stack.mask(mask?.text(text) ?? text, key),
  );
  if (!isApiError(error) || !error.deniedByWebhook) return problem;
  return skippedByRule(scope, target)
    ? `${problem} Nothing is deleted for a replacement without a dry run, so delete it with kubectl if the webhook denies only those.`
    : `${problem} If the webhook denies only dry runs, add the rule { match: { kind: ${ref.kind} }, dryRun: false } to kubesteady:rules.`;
}

/** The words of a webhook that has denied a dry run, with no secret in them. */
export function denialIn(
  { stack }: Scope,
  { key }: Target,
  error: ApiError | undefined,
  mask?: Mask,
): string | undefined {
  return error?.deniedByWebhook ? stack.mask(mask?.text(error.message) ?? error.message, key) : undefined;
}
