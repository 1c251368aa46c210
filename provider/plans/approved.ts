// Keeps an up to the plan that was reviewed.
import * as fs from "node:fs";
import * as path from "node:path";
import { createRequire } from "node:module";
import { decode } from "whatwg-encoding";
import { keyOf, throwIfAny, UserError } from "../../core/model";
import type { ObjectPlan, Ref } from "../../core/model";
import { planRemovals } from "../../core/plan";
import { describeUnapproved, printable } from "../../core/report";
import type { ProgramPlan } from "../../core/set";
import { Shown } from "../../core/shown";
import type { ShownPlan } from "../../core/shown";

/** Names the JSON of an earlier `kubesteady preview`. */
export const APPROVED_PLAN_VARIABLE = "KUBESTEADY_APPROVED_PLAN";

const HOW_TO_MAKE = "Make one with `kubesteady preview --format json > plan.json`.";

interface ApprovedPlan {
  /** `project/stack` */
  readonly stack: string;
  readonly file: string;
  readonly objects: ShownPlan[];
  readonly shown: Shown;
  readonly moved: Ref[];
}

const planError = (file: string, problem: string) =>
  new UserError(printable(`${APPROVED_PLAN_VARIABLE} names ${file}, which ${problem}. ${HOW_TO_MAKE}`));

/** Pulumi runs a provider in the program's folder, but a relative path is typed in the shell's. */
function locate(name: string, shellFolder = ""): string {
  const typed = path.resolve(shellFolder, name);
  return [typed, path.resolve(name)].find((file) => fs.existsSync(file)) ?? typed;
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

function readPlan(file: string): ApprovedPlan {
  // Loading zod takes a tenth of a second, which only an up with an approved plan has to spend.
  const { z } = createRequire(__filename)("zod") as typeof import("zod");
  const ref = z.looseObject({ apiVersion: z.string(), kind: z.string(), name: z.string() });
  const names = z.array(z.string()).optional();
  const rollout = z.literal([true, false, "unknown"]);
  const changes = z.array(z.looseObject({})).optional();
  const object = ref.extend({ action: z.string(), rollout, changes, restarts: names, dependents: names });
  const head = z.looseObject({ objects: z.array(z.unknown()) }).safeParse(readJson(file)).data;
  if (!head) throw planError(file, "is not a kubesteady plan");
  if (head.version !== 1) throw planError(file, "is not a plan of version 1, the only one that this kubesteady reads");
  if (head.command !== "preview") throw planError(file, "is not the plan of a preview");
  if (head.error !== undefined) throw planError(file, "is the plan of a preview that failed");
  const { data, error } = z.object({ objects: z.array(object), moved: z.array(ref).default([]) }).safeParse(head);
  if (error) throw planError(file, `is damaged at ${z.core.toDotPath(error.issues[0]?.path ?? [])}`);
  const objects = data.objects as unknown as ShownPlan[];
  return { stack: `${head.project}/${head.stack}`, file, objects, shown: Shown.of(objects), moved: data.moved };
}

/** Does nothing if no plan was approved. */
export class Approval {
  private plan?: ApprovedPlan;

  /** The stack's name is `organization/project/stack`. */
  constructor(
    private readonly stack: { readonly name: string },
    private readonly shellFolder?: string,
  ) {}

  get isGiven(): boolean {
    return Boolean(process.env[APPROVED_PLAN_VARIABLE]);
  }

  /** Throws if `plans` have a rollout, a scale to 0, a replacement or a delete that the approved plan lacks. */
  assertCovers(plans: readonly ObjectPlan[]): void {
    const approved = this.read();
    if (!approved) return;
    const { file } = approved;
    const stack = this.stack.name.split("/").slice(-2).join("/");
    if (approved.stack !== stack) throw planError(file, `is the plan of the stack ${approved.stack}, not of ${stack}`);
    const differences = approved.shown.graverIn(plans).map((graver) => describeUnapproved(graver, approved.objects));
    if (differences.length === 0) return;
    throwIfAny(
      [
        `This goes beyond the approved plan in ${file}. Preview and review again, or unset ${APPROVED_PLAN_VARIABLE}.`,
        ...differences,
      ].map(printable),
    );
  }

  /**
   * A set is pruned after every write, since another resource may yet declare what it drops. The approved plan has seen them
   * all, so a prune that it lacks can be refused before the set's own writes, also in an up with no preview.
   */
  async assertCoversPrune(set: ProgramPlan): Promise<void> {
    const approved = this.read();
    // A set that stays as it is writes nothing first, and the plan does not list what moves out of it.
    if (!approved || set.scope.preview || !set.program.pruned || !set.changed) return;
    const moved = new Set(approved.moved.map(keyOf));
    // Whether old hashed config is still in use is not settled yet.
    const dropped = set.dropped.filter(({ ref, hashed }) => !hashed && !moved.has(keyOf(ref)));
    if (dropped.length > 0)
      this.assertCovers(
        (await planRemovals(set.scope, { cause: "prune", records: dropped, readings: set.readings })).plans,
      );
  }

  /** A run has many resources, and they all keep to the file as it was first read. */
  private read(): ApprovedPlan | undefined {
    const name = process.env[APPROVED_PLAN_VARIABLE];
    return name ? (this.plan ??= readPlan(locate(name, this.shellFolder))) : undefined;
  }
}
