// What a setting or a rule may hold.
import { z } from "zod";
import { UserError } from "../model/errors";
import { UNKNOWN } from "../model/json";
import { compileExpression } from "./expression";
import { parseFieldPattern } from "./field-pattern";
import { keyPattern } from "./key-pattern";
import { unknownKey } from "./unknown-key";
import type { Settings } from "../model/settings";

/** Stack config holds text, so a list may come as JSON, or as its only item. */
function toList(value: unknown, context: z.RefinementCtx): unknown {
  if (typeof value !== "string") return Array.isArray(value) ? value : [value];
  // Read as one pattern, a broken JSON list would be a character class that matches nearly every key.
  if (!/^\s*(\[\s*["'{\]]|\{\s*")/.test(value)) return [value];
  try {
    return [JSON.parse(value)].flat();
  } catch {
    const message = "is not valid JSON. Use double quotes and write each backslash twice, or use a YAML list";
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  }
}

const toNumber = (value: unknown) => (typeof value === "string" && value.trim() !== "" ? Number(value) : value);

const list = <T extends z.ZodType>(item: T) => z.preprocess(toList, z.array(item));
const text = z.string({ error: "must be a string. Put it in quotes" }).min(1, "is empty. Give a value or remove it");
const flag = z.preprocess(
  (value) => (value === "true" || value === "false" ? value === "true" : value),
  z.boolean({ error: "must be true or false" }),
);
const oneOf = <const T extends string[]>(...values: T) =>
  z.enum(values, { error: `must be one of: ${values.join(", ")}` });
const compiled = (compile: (source: string) => unknown) =>
  text.superRefine((source, context) => {
    try {
      if (source) compile(source);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      context.addIssue({ code: "custom", message: error.message });
    }
  });

const map = <T extends z.ZodRawShape>(shape: T) =>
  z
    .looseObject(shape, { error: `must be a map with some of: ${Object.keys(shape).join(", ")}` })
    .superRefine((value, context) => {
      for (const key of Object.keys(value).filter((name) => !Object.hasOwn(shape, name))) {
        const message = unknownKey(key, Object.keys(shape));
        context.addIssue({ code: "custom", path: [key], message, params: { isUnknownKey: true } });
      }
    });

const patterns = list(compiled(keyPattern)).optional();

const zeroOrMore = "must be a number of seconds, 0 or more, such as 10";
const stableFor = z.preprocess(toNumber, z.number(zeroOrMore).nonnegative(zeroOrMore)).optional();
const aboveZero = "must be a number of seconds above 0, such as 600";
const timeLimit = z.preprocess(toNumber, z.number(aboveZero).positive(aboveZero)).optional();

const rule = map({
  match: map({
    apiVersion: text.optional(),
    kind: text.optional(),
    namespace: text.optional(),
    name: text.optional(),
  }).optional(),
  in: oneOf("object", "template", "both").optional(),
  annotations: patterns,
  labels: patterns,
  fields: list(compiled(parseFieldPattern)).optional(),
  managers: list(text).optional(),
  createOnly: flag.optional(),
  undeclaredOnly: flag.optional(),
  withNextRollout: flag.optional(),
  restartOnConfigChange: flag.optional(),
  allowDestroy: flag.optional(),
  dryRun: flag.optional(),
  retain: flag.optional(),
  wait: flag.optional(),
  wave: z.preprocess(toNumber, z.int("must be a whole number, such as -1")).optional(),
  readyWhen: compiled(compileExpression).optional(),
  failedWhen: compiled(compileExpression).optional(),
  stableFor,
  giveUpAfter: timeLimit,
}).superRefine((value, context) => {
  const selects = [value.annotations, value.labels, value.fields].some((items) => items?.length);
  const fail = (message: string) => context.addIssue({ code: "custom", message });
  if (value.withNextRollout !== undefined) {
    const ignores = value.fields?.length || value.managers?.length || value.createOnly || value.undeclaredOnly;
    if (!selects || ignores || value.in === "object") {
      fail(
        "has withNextRollout, which needs annotations or labels of a pod template, and cannot go with fields, managers, createOnly, undeclaredOnly or in: object",
      );
    }
  } else if (value.createOnly && (!selects || value.managers?.length || value.undeclaredOnly)) {
    fail("has createOnly, which needs annotations, labels or fields, and cannot go with managers or undeclaredOnly");
  } else if (Object.keys(value).every((key) => ["match", "in", "createOnly", "undeclaredOnly"].includes(key))) {
    fail(
      "does nothing. Add annotations, labels, fields, managers, allowDestroy, retain, wait, wave, readyWhen, failedWhen, stableFor or giveUpAfter",
    );
  }
});

/** @public to parse-settings.ts, whose late `require` knip does not follow. */
export const shape = {
  ignoreAnnotations: patterns,
  ignoreLabels: patterns,
  rules: list(rule).optional(),
  undeclared: oneOf("report", "remove", "keep").optional(),
  onDrift: oneOf("revert", "fail").optional(),
  onFailure: oneOf("keep", "rollback").optional(),
  revertManagers: list(text).optional(),
  builtinRules: flag.optional(),
  restartOnConfigChange: flag.optional(),
  adopt: flag.optional(),
  wait: flag.optional(),
  timeout: timeLimit,
  stableFor,
  giveUpAfter: timeLimit,
  namespace: text
    .refine(
      (name) => name === UNKNOWN || /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name),
      "is not a namespace name. Use lower-case letters, digits and hyphens",
    )
    .optional(),
  kubeconfig: z
    .string("must be a path, or a kubeconfig as text")
    .min(1, "is empty. Give a value or remove it")
    .optional(),
  context: text.optional(),
  handedOver: list(map({ kind: text, namespace: text.optional(), name: text, resource: text })).optional(),
} satisfies Record<keyof Settings, z.ZodType>;
/** @public to parse-settings.ts. */
export const schema = map(shape);
