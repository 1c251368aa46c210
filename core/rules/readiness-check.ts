// Chooses what decides whether an object is ready: its rules, else its annotation, else its kind and the conventions.
import { compileWaitFor } from "../kinds/await-annotations";
import type { ReadinessCheck } from "../kinds/await-annotations";
import { isBuiltin } from "../kinds/kinds";
import { readinessOf } from "../kinds/readiness";
import { failed, NOT_OBSERVED, READY, statusIsOutdated, waiting } from "../kinds/status";
import type { ReadinessCriteria } from "../model/change-set";
import { UserError } from "../model/errors";
import { compileExpression } from "./expression";

function readyWhenCheck(source: string): ReadinessCheck {
  const isReady = compileExpression(source);
  return (object) => {
    if (statusIsOutdated(object)) return NOT_OBSERVED;
    const result = isReady(object);
    if (result === true) return READY;
    return waiting(`readyWhen '${source}' ${result === false ? "is false" : `has no answer (${result.unknown})`}`);
  };
}

/** Throws if `waitFor` is malformed. */
export function readinessCheck({ readyWhen, failedWhen, waitFor }: ReadinessCriteria = {}): ReadinessCheck {
  const custom = readyWhen ? readyWhenCheck(readyWhen) : waitFor ? compileWaitFor(waitFor) : undefined;
  const hasFailed = failedWhen ? compileExpression(failedWhen) : undefined;

  const check: ReadinessCheck = (object) => {
    const failure = statusIsOutdated(object) ? undefined : hasFailed?.(object);
    if (failure === true) return failed(`failedWhen '${failedWhen}' is true`);
    const usual = readinessOf(object);
    const verdict = custom?.(object) ?? usual;
    // A field that is missing tells of no failure. One of the wrong type may.
    if (verdict.state === "ready" && typeof failure === "object" && /overload/.test(failure.unknown)) {
      return failed(`failedWhen '${failedWhen}' has no answer (${failure.unknown}). Compare values of one type`);
    }
    // Whatever is awaited of a failed Job will not come.
    return verdict.state === "waiting" && usual.state === "failed" && isBuiltin(object) ? usual : verdict;
  };
  return (object) => {
    try {
      return check(object);
    } catch (error) {
      if (error instanceof UserError) return failed(error.message);
      throw error;
    }
  };
}
