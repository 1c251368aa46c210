// When the server can be asked about a manifest, and what its refusals mean.
import type { ApiError } from "../kube/errors";
import { hasUnknown } from "../model/json";
import { groupKind } from "../model/object";
import type { ClusterSession } from "./run";
import type { Target } from "./scope";

const UNKNOWN_VALUES = "some values are not known yet";

/** Why the server cannot be asked about this manifest, if it cannot. */
export function cannotAsk({ site }: ClusterSession, { normalized, ref, unserved }: Target): string | undefined {
  if (hasUnknown(normalized.manifest)) return UNKNOWN_VALUES;
  if (unserved) return `the cluster does not serve ${ref.kind} in ${ref.apiVersion} yet`;
  return site.definitions.get(groupKind(ref))?.changing ? "its definition changes too" : undefined;
}

const IMMUTABLE =
  /immutable|may not change|cannot change|may not be changed|can ?not be (changed|modified|updated)|updates to .* are forbidden|may not be modified/i;

export function isImmutableChange(error: ApiError): boolean {
  return error.code === 422 && IMMUTABLE.test(error.message);
}

export const NO_DRY_RUN = "no permission for a dry run";

/** The object needs a namespace, an account or a class that is not there. */
export function lacksSomething({ code, message }: ApiError): boolean {
  return code === 404 || (code === 403 && /not found|no PriorityClass|being terminated/.test(message));
}

/** Why a dry run's failure says nothing about the manifest, if it does not. */
export function inconclusive(error: ApiError): string | undefined {
  if (error.denied) return NO_DRY_RUN;
  if (/does not support dry run|failed calling webhook/.test(error.message))
    return "an admission webhook could not be asked";
  return lacksSomething(error) ? "it needs something that does not exist yet" : undefined;
}
