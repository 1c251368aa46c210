// pulumi-kubernetes' `pulumi.com/waitFor` and `pulumi.com/timeoutSeconds`, with the meaning that they have there.
import type * as JsonPath from "jsonpath-rfc9535";
import { UserError } from "../model/errors";
import { dig, isContainer } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument } from "../model/object";
import {
  conditionsOf,
  describeCondition,
  failed,
  hasStatus,
  isOutdated,
  NOT_OBSERVED,
  READY,
  statusIsOutdated,
  waiting,
} from "./status";
import type { Readiness } from "./status";

export const WAIT_FOR = "pulumi.com/waitFor";

export type ReadinessCheck = (object: KubeDocument) => Readiness;

const invalid = (expression: string, cause: string) =>
  new UserError(
    `${WAIT_FOR}: '${expression}' ${cause}. Write condition=Ready, jsonpath={.status.phase}=Running, or a JSON list of such`,
  );

function conditionCheck(expression: string): ReadinessCheck {
  const [, type, wanted = "True"] = /^condition=([^=]+)(?:=(.+))?$/s.exec(expression) ?? [];
  if (!type) throw invalid(expression, "names no condition, or no status after its second =");
  return (object) => {
    const condition = conditionsOf(object).find((one) => `${one.type}`.toLowerCase() === type.toLowerCase());
    if (!condition) return waiting(`it has no ${type} condition yet`);
    const observed = condition.observedGeneration ?? dig(object, "status", "observedGeneration");
    if (isOutdated(object, observed)) return NOT_OBSERVED;
    return hasStatus(condition, wanted) ? READY : waiting(`${describeCondition(condition)}, not ${wanted}`);
  };
}

function jsonPathCheck(expression: string): ReadinessCheck {
  const [, path, wanted] = /^jsonpath=\{\s*(.*?)\s*\}(?:=([^=]+))?$/s.exec(expression) ?? [];
  if (path === undefined) throw invalid(expression, "is neither {.path} nor {.path}=value, without shell quotes");
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded only for objects that need it
  const { query } = require("jsonpath-rfc9535") as typeof JsonPath;
  const select = (root: Json) => query(root as JsonPath.JsonValue, path.startsWith("$") ? path : `$${path}`) as Json[];
  try {
    select({});
  } catch {
    throw invalid(expression, "is not valid JSONPath (RFC 9535)");
  }
  return (object) => {
    if (statusIsOutdated(object)) return NOT_OBSERVED;
    const [found] = select(object);
    if (found === undefined) return waiting(`{${path}} selects nothing`);
    if (wanted === undefined) return READY;
    if (isContainer(found)) return failed(`{${path}} is a list or a map, which cannot equal ${wanted}`);
    // Outside the status, the value may be a secret that someone else wrote, which we could not mask.
    const actual = /^\$?\.status\b/.test(path) ? `${found}, ` : "";
    return `${found}` === wanted ? READY : waiting(`{${path}} is ${actual}not ${wanted}`);
  };
}

function expressionsIn(annotation: string): string[] {
  try {
    const list: unknown = JSON.parse(annotation);
    if (Array.isArray(list) && list.length > 0) return list.map(String);
  } catch {
    // Not a list, so it is one expression.
  }
  return [annotation];
}

/** The check that a value of `pulumi.com/waitFor` describes. Throws if the value is malformed. */
export function compileWaitFor(annotation: string): ReadinessCheck {
  const checks = expressionsIn(annotation).map((expression) => {
    if (expression.startsWith("condition=")) return conditionCheck(expression);
    if (expression.startsWith("jsonpath=")) return jsonPathCheck(expression);
    throw invalid(expression, "starts with neither condition= nor jsonpath=");
  });
  return (object) => checks.map((check) => check(object)).find(({ state }) => state !== "ready") ?? READY;
}

/** In seconds. A value that is not a whole number is ignored, as in pulumi-kubernetes. */
export function annotatedTimeout({ metadata }: KubeDocument): number | undefined {
  const seconds = metadata.annotations?.["pulumi.com/timeoutSeconds"] ?? "";
  return /^\+?\d+$/.test(seconds) ? Number(seconds) : undefined;
}
