// Keeps an up to the plan that was reviewed.
import * as fs from "node:fs";
import * as path from "node:path";
import { decode } from "whatwg-encoding";
import { field, isObject, throwIfAny, unapproved, UserError } from "../core";
import type { ApprovedObject, ObjectPlan } from "../core";

/** Names the JSON of an earlier `kubesteady preview`. */
export const APPROVED_PLAN_VARIABLE = "KUBESTEADY_APPROVED_PLAN";

const HOW_TO_MAKE = "Make one with `kubesteady preview --format json > plan.json`.";

interface ApprovedPlan {
  /** `project/stack` */
  readonly stack: string;
  readonly objects: ApprovedObject[];
}

const planError = (file: string, problem: string) =>
  new UserError(`${APPROVED_PLAN_VARIABLE} names ${file}, which ${problem}. ${HOW_TO_MAKE}`);

/** Pulumi runs a provider in the program's folder, but a relative path is typed in the shell's. */
function locate(name: string): string {
  const candidates = [path.resolve(process.env.PWD ?? "", name), path.resolve(name)];
  return candidates.find((file) => fs.existsSync(file)) ?? candidates[0]!;
}

function readJson(file: string): unknown {
  let bytes: Buffer;
  try {
    bytes = fs.readFileSync(file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw planError(file, code === "ENOENT" ? "does not exist" : `cannot be read (${code})`);
  }
  const text = decode(bytes, "UTF-8");
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message would quote the file, which may be anything.
    throw planError(file, bytes.length === 0 ? "is empty" : "is not valid JSON");
  }
}

function isApprovedObject(value: unknown): value is ApprovedObject {
  const named = ["apiVersion", "kind", "name", "action"].every((key) => typeof field(value, key) === "string");
  const rollout = field(value, "rollout");
  return (
    named && Array.isArray(field(value, "restarts") ?? []) && (typeof rollout === "boolean" || rollout === "unknown")
  );
}

function readPlan(file: string): ApprovedPlan {
  const plan = readJson(file);
  if (!isObject(plan) || !Array.isArray(plan.objects)) throw planError(file, "is not a kubesteady plan");
  const { version, command, error, project, stack, objects } = plan;
  if (version !== 1) throw planError(file, "is not a plan of version 1, the only one that this kubesteady reads");
  if (command !== "preview") throw planError(file, "is not the plan of a preview");
  if (error !== undefined) throw planError(file, "is the plan of a preview that failed");
  const broken = objects.findIndex((object) => !isApprovedObject(object));
  if (broken >= 0) throw planError(file, `is damaged at objects[${broken}]`);
  return { stack: `${project}/${stack}`, objects: objects as ApprovedObject[] };
}

/** A run has many resources, and they all keep to the file as it was first read. */
const plansRead = new Map<string, ApprovedPlan>();

/**
 * Throws if `plans` have a rollout, a replacement or a delete that the approved plan lacks. Does nothing if no plan was
 * approved. `stackName` is `organization/project/stack`.
 */
export function assertApproved(stackName: string, plans: readonly ObjectPlan[]): void {
  const name = process.env[APPROVED_PLAN_VARIABLE];
  if (!name) return;
  const file = locate(name);
  const approved = plansRead.get(file) ?? readPlan(file);
  plansRead.set(file, approved);

  const stack = stackName.split("/").slice(-2).join("/");
  if (approved.stack !== stack) throw planError(file, `is the plan of the stack ${approved.stack}, not of ${stack}`);
  const differences = unapproved(approved.objects, plans);
  if (differences.length === 0) return;
  throwIfAny([
    `This goes beyond the approved plan in ${file}. Preview and review again, or unset ${APPROVED_PLAN_VARIABLE}.`,
    ...differences,
  ]);
}
