import { UserError } from "../model/errors";
import { describeRef } from "../model/object";
import type { Ref } from "../model/object";

/** The cluster as a whole cannot be used, so the message names no object. */
export class ClusterError extends UserError {}

export interface Status {
  kind?: string;
  reason?: string;
  message?: string;
  details?: { name?: string; kind?: string; causes?: { field?: string; message?: string }[] };
}

/** The server quotes whole specs and patched objects, which are unreadable and may hold anyone's secrets. */
function withoutDumps(message: string): string {
  return message
    .replace(/Invalid value: ("(?:[^"\\]|\\.)*")/g, (match, value: string) =>
      value.length > 120 ? "Invalid value" : match,
    )
    .replace(/Invalid value: [\w.[\]* ]*[{[].*[}\]]/s, "Invalid value");
}

function messageOf({ message, details, reason }: Status, code: number): string {
  const causes = reason === "Invalid" ? (details?.causes ?? []) : [];
  const parts = causes.map((cause) => [cause.field, withoutDumps(cause.message ?? "")].filter(Boolean).join(": "));
  return parts.length > 0 ? parts.join("; ") : withoutDumps(message ?? `the server answered ${code}`);
}

const CANNOT_CHANGE = [
  /immutable|may not change|cannot change|(may not|can ?not) be (changed|modified|updated)|updates to .* are forbidden/i,
  // A Job's completions.
  /can only be modified in tandem/,
  // A Pod's containers, gates, placement and deadline.
  /may not add or remove containers|only (deletion is|additions .*are) allowed/,
  /activeDeadlineSeconds: .*(less than or equal to previous value|must not update from)/,
];

const ALLOCATED = /already allocated/;

/** The server's answer to one request. Much of its meaning is only in its words, which are read here and nowhere else. */
export class ApiError extends UserError {
  constructor(
    readonly code: number,
    readonly status: Status,
  ) {
    super(messageOf(status, code));
  }

  /** The API server itself says that the thing asked for does not exist. A proxy's 404 page does not count. */
  get notFound(): boolean {
    return this.code === 404 && this.status.reason === "NotFound";
  }

  /** Refused by RBAC, as opposed to an admission policy. */
  get denied(): boolean {
    return (
      this.code === 403 &&
      /cannot \w+ resource|attempting to grant|^the server answered|^forbidden$/i.test(this.message)
    );
  }

  /** The manifest does not fit the schema. Server-side apply reports that as a 500. */
  get malformed(): boolean {
    return (
      this.code === 500 &&
      /failed to create typed (patch|live) object|failed to convert|cannot unmarshal|unable to parse|quantities must|illegal base64/.test(
        this.message,
      )
    );
  }

  get conflict(): boolean {
    // A failed test in a JSON patch gets only the server's stock answer.
    const outdated = /^metadata\.uid|^the server rejected our request due to an error in our request$/;
    return this.code === 409 || (this.code === 422 && outdated.test(this.message));
  }

  /** The server's own frame around the words of an admission webhook or policy. */
  get deniedByAdmission(): boolean {
    return /admission webhook ".*" denied the request|AdmissionPolicy '.*' .*denied request/.test(
      this.status.message ?? "",
    );
  }

  /** Unlike a policy, a webhook may look at other objects, and at whether the request is a dry run. */
  get deniedByWebhook(): boolean {
    return /admission webhook ".*" denied the request/.test(this.status.message ?? "");
  }

  /** How the API server's own validation refuses a change of an immutable field. */
  get immutable(): boolean {
    return CANNOT_CHANGE.some((words) => words.test(this.message));
  }

  /** The schema is the same in every namespace. Policies are not, so their verdict does not count. */
  get breaksSchema(): boolean {
    const namesField = this.status.details?.causes?.some(({ field }) => field) === true;
    return (this.malformed || namesField) && this.code !== 403 && !/immutable/.test(this.message);
  }

  /** Another Service has this one's node port or cluster IP. */
  get portTaken(): boolean {
    return ALLOCATED.test(this.message);
  }

  /** That is the only fault. */
  get onlyPortTaken(): boolean {
    const causes = this.status.details?.causes ?? [];
    return this.code === 422 && causes.length > 0 && causes.every(({ message }) => ALLOCATED.test(message ?? ""));
  }

  /** A CRD drops a version in which objects may still be stored. */
  get dropsStoredVersion(): boolean {
    return this.status.details?.causes?.some(({ field }) => field?.startsWith("status.storedVersions[")) === true;
  }

  get exceedsQuota(): boolean {
    return /exceeded quota/.test(this.message);
  }

  get webhookUnavailable(): boolean {
    return /does not support dry run|failed calling webhook/.test(this.message);
  }

  /** A new object needs a Namespace, a ServiceAccount or a PriorityClass that is not there. */
  get lacksPrerequisite(): boolean {
    return this.code === 404 || (this.code === 403 && /not found|no PriorityClass|being terminated/.test(this.message));
  }
}

/** In milliseconds: how long a new object waits for its kind, Namespace or ServiceAccount, which may be on their way. */
export const PREREQUISITES_WITHIN = 15_000;

export const CONFLICT_ATTEMPTS = 10;

export function keepsChanging(ref: Ref): string {
  return `${describeRef(ref)}: something else kept writing to it through ${CONFLICT_ATTEMPTS} attempts. Try again when it has settled.`;
}

export const isApiError = (error: unknown): error is ApiError => error instanceof ApiError;

/** Puts the object's name before what the server said about it. */
export function about(ref: Ref, error: unknown): Error {
  if (!(error instanceof UserError) || error instanceof ClusterError) return error as Error;
  return new UserError(
    `${describeRef(ref)}: ${error.message}.${isApiError(error) && error.denied ? " Grant that permission." : ""}`,
  );
}

/** Makes the server's refusal a result. Other failures are still thrown. */
export const catchApiError = <T>(request: Promise<T>) =>
  request.catch((error: unknown) => (isApiError(error) ? error : Promise.reject(error as Error)));
