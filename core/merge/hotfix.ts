// Whether a value that is about to be overwritten or removed is someone's edit in the cluster.
import { equal, isEmptyContainer, isObject } from "../model/json";
import { pairItems } from "./similarity";
import { listOf, shapeOf, stepsOf } from "./lists";
import { descend, versionsOfEntry } from "./position";
import { isRespelled } from "./respelled";
import type { Context } from "./context";
import type { Position, Versions } from "./position";
import { isRestartMark } from "../model/marks";
import { metadataKey } from "../model/path";

/** Takes the value as a whole. `declared` says which rules count: those for declared values, or all of them. */
export function isHotfix(
  context: Context,
  { observed, live }: Versions,
  position: Position,
  declared: boolean,
): boolean {
  const { rules, schema, findings, noLastApplied, appliedBefore } = context;
  const { path, owners } = position;
  if (equal(live, observed) || isRespelled(schema, path, observed, live)) return false;
  if (isRestartMark(metadataKey(path)?.key)) return false;
  const managers = findings.managersAt(position);
  // A run that was killed wrote it.
  if (owners.ours && managers.length === 0) return false;
  // What an earlier tool wrote is not drift. What someone has taken from us is.
  if (noLastApplied && (!appliedBefore || owners.ours)) return false;
  const fromServer = () =>
    managers.length === 0 || live === undefined || isEmptyContainer(live) || schema.isUnremarkable(path, live);
  if (observed === undefined && fromServer()) return false;
  return rules.find(path, declared, managers) === undefined;
}

/** Looks inside a value that is to be removed. What someone has deleted from it agrees with that. */
export function holdsHotfix(context: Context, versions: Versions, position: Position): boolean {
  const { observed, live } = versions;
  if (live === undefined || equal(live, observed)) return false;
  if (isObject(live)) {
    return Object.keys(live).some((key) => {
      const inner = descend(position, key, true);
      return holdsHotfix(context, versionsOfEntry(versions, inner.path, context.schema), inner);
    });
  }
  if (!Array.isArray(live) || !live.every(isObject)) return isHotfix(context, versions, position, false);

  const shape = shapeOf(context.schema, position.path, position.owners, observed, live);
  const earlier = stepsOf(observed, shape, live);
  const pairs = shape.keys ? undefined : pairItems(live, listOf(observed));
  return [...stepsOf(live, shape)].some(([id, step]) => {
    const item = { observed: earlier.get(pairs ? `${pairs[step.index]}` : id)?.item, live: step.item };
    return holdsHotfix(context, item, descend(position, step, true));
  });
}
