// Someone who runs `kubectl set env DB_PASSWORD=…` does not expect to find it in a pull request.
import type { Explanation } from "../model/inspection";
import { isObject } from "../model/json";
import type { Json } from "../model/json";
import type { ObjectPlan } from "../model/plan";

export const HIDDEN = "[hidden]";

const PRIVATE_FIELDS = ["env", "args", "command", "httpHeaders"];
const PRIVATE_PATH = new RegExp(`(^|\\.)(${PRIVATE_FIELDS.join("|")})($|[.[])|kubernetes\\.io/change-cause`);

function hideInside(value: Json): Json {
  if (Array.isArray(value)) return value.map(hideInside);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, PRIVATE_FIELDS.includes(key) ? HIDDEN : hideInside(item ?? null)]),
  );
}

function hide(path: string, value: Json | undefined): Json | undefined {
  if (value === undefined) return undefined;
  return PRIVATE_PATH.test(path) ? HIDDEN : hideInside(value);
}

/** A plan without the env values and arguments that others wrote. */
export function conceal<Plan extends ObjectPlan>(plan: Plan): Plan {
  return {
    ...plan,
    changes: plan.changes.map((change) => {
      if (!change.foreign || change.reorder) return change;
      // A value that is put back as a whole may carry others' entries along.
      const after = isObject(change.after) || Array.isArray(change.after) ? hideInside(change.after) : change.after;
      return { ...change, before: hide(change.path, change.before), after };
    }),
    kept: plan.kept.map((kept) => ({ ...kept, value: hide(kept.path, kept.value) })),
  };
}

/** The same for what `explain` shows. */
export function concealValues(object: Explanation): Explanation {
  const values = object.values.map((entry) => {
    if (entry.status === "declared") return entry;
    return { ...entry, value: hide(entry.path, entry.value), deployed: entry.deployed && hideInside(entry.deployed) };
  });
  return { ...object, values };
}
