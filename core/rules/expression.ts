// The CEL expressions of `readyWhen` and `failedWhen`. As in Flux, the object's top-level fields are the variables.
import type * as Cel from "@bufbuild/cel";
import type * as CelExtensions from "@bufbuild/cel/ext";
import { UserError } from "../model/errors";
import { isObject } from "../model/json";
import type { Json } from "../model/json";
import type { KubeDocument } from "../model/object";

/** Gives the reason instead where the object lacks what the expression reads, as a new object does. */
export type Expression = (object: KubeDocument) => boolean | { unknown: string };

type Syntax = ReturnType<typeof Cel.parse>["expr"];

const VARIABLES = ["apiVersion", "kind", "metadata", "spec", "status", "data", "self"];
const TYPE_NAMES = ["bool", "bytes", "double", "int", "uint", "list", "map", "string", "null_type", "type"];
const NEVER_BOOLEAN = ["_+_", "_-_", "_*_", "_/_", "_%_", "-_", "size", "string", "int", "double"];

let library: { cel: typeof Cel; env: Cel.CelEnv } | undefined;

/** Most stacks have no expression, and should not pay for loading the library. */
function load() {
  if (library) return library;
  /* eslint-disable @typescript-eslint/no-require-imports -- settings are parsed synchronously */
  const cel = require("@bufbuild/cel") as typeof Cel;
  const { strings } = require("@bufbuild/cel/ext") as typeof CelExtensions;
  /* eslint-enable @typescript-eslint/no-require-imports */
  return (library = { cel, env: cel.celEnv({ funcs: strings }) });
}

const invalid = (cause: string, advice = "") =>
  new UserError(`is not a usable CEL expression (${cause}).${advice && ` ${advice}`}`);

/** The library finds a misspelt name only as it evaluates, where that looks like a status that is yet to come. */
function checkNames(node: Syntax | undefined, variables: readonly string[]): void {
  const expression = node?.exprKind;
  const check = (children: (Syntax | undefined)[], scope = variables) =>
    children.forEach((child) => checkNames(child, scope));
  switch (expression?.case) {
    case "identExpr":
      if (variables.includes(expression.value.name) || TYPE_NAMES.includes(expression.value.name)) return;
      throw invalid(
        `${expression.value.name} is not a variable`,
        "Start from status, spec, metadata or self, which is the whole object, and put text in quotes.",
      );
    case "selectExpr":
      return check([expression.value.operand]);
    case "callExpr": {
      const { function: name, target, args } = expression.value;
      const isOperator = !/^[a-z]/i.test(name);
      if (!isOperator && !load().env.funcs.find(name)) throw invalid(`${name} is not a function`);
      return check([target, ...args]);
    }
    case "listExpr":
      return check(expression.value.elements);
    case "structExpr":
      return check(expression.value.entries.map(({ value }) => value));
    case "comprehensionExpr": {
      const { iterRange, iterVar, accuVar, loopStep } = expression.value;
      check([iterRange]);
      return check([loopStep], [...variables, iterVar, accuVar]);
    }
  }
}

function canBeBoolean({ exprKind }: Syntax): boolean {
  if (exprKind.case === "constExpr") return exprKind.value.constantKind.case === "boolValue";
  if (exprKind.case === "callExpr") return !NEVER_BOOLEAN.includes(exprKind.value.function);
  return !["identExpr", "listExpr", "structExpr"].includes(exprKind.case ?? "");
}

/** Whole numbers are CEL's `int`, as in Kubernetes. Otherwise `status.replicas - 1` would mix types. */
function toCel(value: Json | undefined): Cel.CelInput {
  if (Array.isArray(value)) return value.map(toCel);
  if (isObject(value)) return new Map(Object.entries(value).map(([key, item]) => [key, toCel(item)]));
  return typeof value === "number" && Number.isSafeInteger(value) ? BigInt(value) : (value ?? null);
}

function parse(source: string): Syntax {
  try {
    return load().cel.parse(source).expr;
  } catch (error) {
    throw invalid((error as Error).message.replace(/^<input>:/, "at "));
  }
}

const NOT_BOOLEAN = 'It must give true or false, as status.phase == "Running" does.';

export function compileExpression(source: string): Expression {
  const { cel, env } = load();
  const syntax = parse(source);
  checkNames(syntax, VARIABLES);
  if (!canBeBoolean(syntax)) throw invalid("it is not a condition", NOT_BOOLEAN);
  const evaluate = cel.plan(env, syntax);
  return (object) => {
    // With an empty status in place of none, `has(status.x)` is false instead of an error.
    const self = toCel({ status: {}, ...object }) as Map<string, Cel.CelInput>;
    const result = evaluate({ ...Object.fromEntries(self), self });
    if (cel.isCelError(result)) return { unknown: result.message };
    if (typeof result !== "boolean") throw new UserError(`'${source}' gave a ${cel.celType(result)}. ${NOT_BOOLEAN}`);
    return result;
  };
}
