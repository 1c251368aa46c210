// Puts `post-` hooks after the changes to a release's objects.
import { runsOnce } from "../../kinds/completion";
import { inSequence } from "../../model/change-set";
import type { ChangeSet, Operation, WaitOperation } from "../../model/change-set";
import { describeRef } from "../../model/object";
import type { PlannedEvent } from "./event";

const awaitsReadiness = (operation: Operation): operation is WaitOperation =>
  operation.verb === "wait" && operation.until === "ready";

/** Those that do the work, where the others only serve them. */
function namesOfHooks(events: readonly PlannedEvent[]): string[] {
  const due = events.flatMap(({ hooks }) => hooks).filter(({ finished }) => !finished);
  const tasks = due.filter(({ target }) => runsOnce(target.ref));
  return (tasks.length > 0 ? tasks : due).map(({ event, plan }) => `the ${event} hook ${describeRef(plan)}`);
}

/**
 * The hooks run once the objects are ready. Helm does not wait for that by default, so some charts have pods that wait in
 * an init container for a hook. The last wait lets the hooks pass such pods, and is repeated after them.
 */
export function withHooksAfter(objects: ChangeSet, events: readonly PlannedEvent[]): ChangeSet {
  const hooks = events.map(({ changeSet }) => changeSet);
  const hooksAfter = namesOfHooks(events);
  if (hooksAfter.length === 0) return inSequence(objects, ...hooks);
  const last = objects.waves.at(-1);
  const waves = objects.waves.map((wave) =>
    wave.map((operation) =>
      awaitsReadiness(operation) ? { ...operation, hooksAfter, yieldsToHooks: wave === last } : operation,
    ),
  );
  const repeated = last?.filter(awaitsReadiness).map((wait) => ({ ...wait, repeated: true })) ?? [];
  const rest = { waves: repeated.length > 0 ? [repeated] : [], plans: [], problems: [] };
  return inSequence({ ...objects, waves }, ...hooks, rest);
}
