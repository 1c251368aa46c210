// Why a container is not running well.
import { dig, isObject } from "../model/json";
import type { JsonObject } from "../model/json";
import type { KubeDocument } from "../model/object";
import { containersOf, isLasting, livenessFailsUntil, probeFailure, startedAt, timeOf } from "./pod";
import type { Container, Event } from "./pod";
import type { Trouble } from "./trouble";

interface Seen {
  readonly pod: KubeDocument;
  readonly events: readonly Event[];
  readonly now: number;
}

const IMAGE_ERRORS = /^(ErrImage|ImagePull|ImageInspect|InvalidImageName|RegistryUnavailable|SignatureValidation)/;
/** Each layer between the registry and the kubelet names the image once more. */
const PULL_PREAMBLE =
  /(back-off pulling image|failed to (pull (and unpack )?image|resolve reference)) "[^"]*"(: )?|ErrImagePull: |rpc error: code = \w+ desc = /gi;

const withDetail = (text: string, detail: unknown) => (detail ? `${text}: ${detail as string}` : text);

function imageTrouble({ name, spec }: Container, waiting: JsonObject, { events, now }: Seen): Trouble {
  const own = events.filter(({ container }) => container === name);
  const failure = own.findLast(({ reason, message }) => reason === "Failed" && message.startsWith("Failed to pull"));
  // The status keeps the last error for as long as the next pull takes.
  const pull = own.findLast(({ reason }) => reason === "Pulling");
  if (pull && failure && pull.at > failure.at)
    return { kind: "slow", cause: "pulling", text: `is pulling ${spec.image} again` };
  const [detail] = [waiting.message, failure?.message].flatMap(
    (text) => `${text ?? ""}`.replace(PULL_PREAMBLE, "") || [],
  );
  return {
    kind: "image",
    cause: `${spec.image}`,
    text: withDetail(`cannot pull ${spec.image} (${waiting.reason})`, detail),
    triedAt: waiting.reason === "ImagePullBackOff" ? pull?.at : now,
  };
}

/** A termination message is the container's own output, and may hold anything. Only the runtime's is shown. */
function describeExit({ spec }: Container, { reason, exitCode, message }: JsonObject): string {
  if (reason === "StartError") return withDetail(`could not start, exit code ${exitCode}`, message);
  if (reason !== "OOMKilled") return `ended with exit code ${exitCode}`;
  const limit = dig(spec, "resources", "limits", "memory");
  return `ran out of memory${limit ? ` at its limit of ${limit}` : ""} (OOMKilled), exit code ${exitCode}`;
}

/** How its last run ended, unless that was as it should be. */
function lastFailure({ status, role }: Container, pod: KubeDocument): JsonObject | undefined {
  const ended = dig(status, "state", "terminated") ?? dig(status, "lastState", "terminated");
  const mayEnd = role === "init container" || !isLasting(pod);
  return isObject(ended) && !(mayEnd && ended.exitCode === 0) ? ended : undefined;
}

/** How a container ends when it is told to stop. */
const STOPPED = new Set<unknown>([0, 137, 143]);
/** The kubelet stops counting a pod's events after about this many. */
const MAX_COUNTED = 20;

/** The kubelet stops a container that does not get through its start, and only an event says why. */
function whyStopped(container: Container, { exitCode, reason }: JsonObject, events: readonly Event[]): string {
  if (!STOPPED.has(exitCode) || reason === "OOMKilled") return "";
  if (events.some((event) => event.reason === "FailedPostStartHook" && event.container === container.name))
    return ", and its postStart hook has failed";
  const failure = probeFailure(events, container, /^Startup/);
  const threshold = Number(dig(container.spec, "startupProbe", "failureThreshold") ?? 3);
  if (!failure || container.status.started || failure.count < Math.min(threshold, MAX_COUNTED)) return "";
  return `, and has failed its startup probe: ${failure.message.replace(/^Startup probe \w+: /, "")}`;
}

function exitTrouble(container: Container, ended: JsonObject, { pod, events }: Seen): Trouble {
  const { name, status, role } = container;
  const [restarts, isRunning] = [Number(status.restartCount ?? 0), dig(status, "state", "running") !== undefined];
  const isLooping = dig(status, "state", "waiting", "reason") === "CrashLoopBackOff";
  const history = restarts > 0 ? ` (${isLooping ? "CrashLoopBackOff, " : ""}restarts: ${restarts})` : "";
  // One restart does not make a crash loop.
  const lasting = isRunning && restarts < 2 ? "slow" : "crash";
  return {
    kind: isLasting(pod) || (role === "sidecar" && isLooping) ? lasting : "attempt",
    recovering: isRunning,
    cause: `exit ${ended.exitCode} ${ended.reason}`,
    text: describeExit(container, ended) + history + whyStopped(container, ended, events),
    log: { container: name, previous: isRunning },
    triedAt: timeOf(ended.startedAt) || timeOf(ended.finishedAt),
  };
}

function livenessTrouble(container: Container, { events, now }: Seen): Trouble | undefined {
  const failure = probeFailure(events, container, /^Liveness/);
  if (!failure || now >= livenessFailsUntil(container, events)) return undefined;
  const { name, status } = container;
  const ended = dig(status, "lastState", "terminated");
  const restart = isObject(ended) ? `, and was restarted after exit code ${ended.exitCode}` : "";
  return {
    // A slow start may fail it for a while, and is not broken until the kubelet kills it.
    kind: restart || status.ready ? "crash" : "slow",
    recovering: !restart || failure.at < startedAt(container),
    cause: "liveness",
    text: `fails its liveness probe${restart}: ${failure.message.replace(/^Liveness probe \w+: /, "")}`,
    log: { container: name },
    triedAt: failure.at,
  };
}

function unreadyTrouble(container: Container, { events }: Seen): Trouble {
  const failure = probeFailure(events, container, /^(Readiness|Startup)/);
  const state = container.role === "init container" ? "has not finished" : "is not ready";
  return {
    kind: "slow",
    cause: "unready",
    text: withDetail(state, failure?.message),
    routine: (failure?.count ?? 0) < 3,
    log: { container: container.name },
  };
}

function troubleOf(container: Container, seen: Seen): Trouble | undefined {
  const { status } = container;
  const waiting = dig(status, "state", "waiting");
  const reason = `${dig(waiting, "reason")}`;
  if (isObject(waiting) && IMAGE_ERRORS.test(reason)) return imageTrouble(container, waiting, seen);
  const ended = lastFailure(container, seen.pod);
  if (isObject(waiting) && reason.endsWith("Error") && !(ended && reason === "RunContainerError")) {
    const text = withDetail(`cannot start (${reason})`, waiting.message);
    return { kind: "config", cause: reason, text, triedAt: seen.now };
  }
  const trouble = livenessTrouble(container, seen) ?? (ended && exitTrouble(container, ended, seen));
  if (trouble) return trouble;
  if (reason === "CrashLoopBackOff")
    return { kind: "crash", cause: reason, text: `keeps crashing (${reason})`, log: { container: container.name } };
  if (!dig(status, "state", "running")) return undefined;
  if (!status.ready) return unreadyTrouble(container, seen);
  const isTask = container.role === "container" && !isLasting(seen.pod);
  return isTask
    ? { kind: "slow", cause: "running", text: "has not finished", routine: true, log: { container: container.name } }
    : undefined;
}

/** When one container of a Job's pod has failed, its helpers are stopped by a signal. */
function wasOnlyStopped({ status, role }: Container): boolean {
  const ended = dig(status, "state", "terminated");
  if (!isObject(ended) || ended.reason === "OOMKilled") return false;
  return role === "sidecar" || ended.exitCode === 143 || ended.exitCode === 137;
}

export function containerTroubles(seen: Seen): Trouble[] {
  const found = containersOf(seen.pod).flatMap((container) => {
    const trouble = troubleOf(container, seen);
    return trouble ? { container, trouble } : [];
  });
  const culprits = found.filter(({ container, trouble }) => trouble.kind === "attempt" && !wasOnlyStopped(container));
  return (culprits.length > 0 ? culprits : found).map(({ container: { name, role }, trouble }) => ({
    ...trouble,
    pod: seen.pod,
    cause: trouble.kind === "image" ? trouble.cause : `${name} ${trouble.cause}`,
    text: `${role} ${name} ${trouble.text}`,
  }));
}
