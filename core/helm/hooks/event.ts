// The hooks of one release for one event: which run, and in what order.
import { createHash } from "node:crypto";
import { runsOnce } from "../../kinds/completion";
import { inSequence, oneByOne } from "../../model/change-set";
import type { ChangeSet } from "../../model/change-set";
import { settleAll } from "../../model/errors";
import { dig } from "../../model/json";
import { emptyPlan, withNote } from "../../model/plan";
import { hooksOn } from "../../model/release";
import type { Hook, ReleaseAttempt } from "../../model/release";
import { isSwitchedOn } from "../../model/switches";
import { creation } from "../../plan/object/create";
import type { Scope } from "../../plan/scope";
import { resolveTargets } from "../../plan/targets";
import { cleanUpOperations } from "./clean-up";
import type { PlannedHook } from "./planned-hook";
import { planRun } from "./run";

export interface HookEvent {
  readonly release: string;
  /** Such as `pre-upgrade`. */
  readonly event: string;
  /** All the release's hooks. */
  readonly hooks: readonly Hook[];
  /** The ids of those that run too, though they do not name the event. */
  readonly also?: readonly string[];
  readonly attempt: ReleaseAttempt;
  /** The keys of the release's ordinary objects. A hook of such a name is left to that object. */
  readonly own: ReadonlySet<string>;
  /** What else the plan has to say about the hook with this id. */
  readonly notesFor?: (id: string) => string[];
}

export interface PlannedEvent {
  readonly hooks: PlannedHook[];
  /** Runs them one by one. */
  readonly changeSet: ChangeSet;
  /** The keys of the ordinary objects that stand in for hooks. */
  readonly shared: string[];
}

function weightOf({ manifest }: Hook): number {
  const weight = `${dig(manifest, "metadata", "annotations", "helm.sh/hook-weight")}`;
  return /^[+-]?\d+$/.test(weight) ? Number(weight) : 0;
}

/** Until it is planned, such a hook goes by its `generateName`. */
const hasGeneratedName = ({ manifest: { metadata } }: Hook) => metadata.name === dig(metadata, "generateName");

/** By weight, then by name. Helm prints them by kind, which settles the rest. */
function inHelmOrder(hooks: readonly Hook[]): Hook[] {
  const nameOf = (hook: Hook) => Buffer.from(hasGeneratedName(hook) ? "" : hook.manifest.metadata.name);
  return hooks.toSorted((a, b) => weightOf(a) - weightOf(b) || Buffer.compare(nameOf(a), nameOf(b)));
}

/** The server would choose a name that nobody knows if its reply is lost. This one is as long, and can be looked for. */
function withName(hook: Hook, seed: string) {
  const { manifest } = hook;
  if (!hasGeneratedName(hook)) return manifest;
  const suffix = createHash("sha256").update(seed).digest("hex").slice(0, 5);
  return { ...manifest, metadata: { ...manifest.metadata, name: manifest.metadata.name.slice(0, 58) + suffix } };
}

async function resolveHook(
  scope: Scope,
  { release, event, attempt, notesFor }: HookEvent,
  hook: Hook,
  position: number,
) {
  const key = `${event} hook ${hook.id} of ${release}`;
  // By revision, so that the up after a rollback finds the Job that the failed one could not clean up.
  const manifest = withName(hook, `${scope.marks.owner} ${attempt.revision ?? attempt.id} ${key} ${position}`);
  const desired = { manifest, secrets: hook.secrets, origin: `the ${event} hook of ${release}` };
  const targets = await resolveTargets(scope, [desired], manifest.metadata.namespace ?? "default", []);
  return targets.map((target): PlannedHook => {
    // The plan must not change from one preview to the next.
    const { name } = hook.manifest.metadata;
    const shown = { ...target.normalized.manifest, metadata: { ...target.normalized.manifest.metadata, name } };
    const { plan } = creation(
      scope,
      { ...target, normalized: { ...target.normalized, manifest: shown } },
      { hook: event, name },
    );
    return {
      id: hook.id,
      release,
      event,
      target: { ...target, key },
      objectKey: target.key,
      plan: withNote(plan, ...(notesFor?.(hook.id) ?? [])),
      attemptId: attempt.id,
      mark: [attempt.id, event, hook.edits].filter(Boolean).join(" "),
      finished: attempt.finished.includes(key),
    };
  });
}

export async function planEvent(scope: Scope, event: HookEvent): Promise<PlannedEvent> {
  const others = event.hooks.filter(({ id }) => event.also?.includes(id));
  const resolving = inHelmOrder([...new Set([...hooksOn(event.hooks, event.event), ...others])]).map((hook, i) =>
    resolveHook(scope, event, hook, i),
  );
  const all = (await settleAll(resolving)).flat();
  const own = all.filter(({ objectKey }) => !event.own.has(objectKey));
  if (isSwitchedOn("KUBESTEADY_SKIP_HOOKS")) {
    const note = "It is skipped, since KUBESTEADY_SKIP_HOOKS is set.";
    const plans = own.map(({ plan }) => withNote({ ...emptyPlan(plan), hook: plan.hook }, note));
    return { hooks: [], changeSet: oneByOne([], plans), shared: [] };
  }
  // A Job that is still to run may need the Secret or the ServiceAccount before it, which may have been cleaned up.
  const isOver = own.every(({ finished }) => finished);
  const hooks = own.map((hook) => (isOver || runsOnce(hook.target.ref) ? hook : { ...hook, finished: false }));
  const runs = await settleAll(hooks.map((hook) => planRun(scope, hook)));
  return {
    hooks,
    changeSet: inSequence(...runs, oneByOne(cleanUpOperations(hooks, false))),
    shared: all.filter((hook) => !own.includes(hook)).map(({ objectKey }) => objectKey),
  };
}
