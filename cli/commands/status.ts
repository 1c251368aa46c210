import type { ObjectStatus } from "../../core/inspect";
import { UserError } from "../../core/model";
import { statusLines } from "../../core/report";
import { readStatus } from "../../provider/inspect/status";
import { openDeployed, printAnswer } from "../inspection";
import type { AnswerOptions } from "../inspection";
import type { Stack } from "../stack";

/** Prints the status, and returns every object's for `--fail-on`. */
export async function status(stack: Stack, options: AnswerOptions): Promise<ObjectStatus[]> {
  const [{ run, states, resources: stored }, name] = await Promise.all([openDeployed(stack), stack.name()]);
  const resources = await readStatus(run, states);
  const objects = resources.flatMap((resource) => resource.objects);
  if (objects.length > 0 && objects.every(({ unreadable }) => unreadable))
    throw new UserError("These credentials may read none of the stack's objects. Grant get and list on them.");
  if (stored.some(({ type }) => type.startsWith("kubernetes:")))
    console.error("warning: the objects of pulumi-kubernetes resources are not covered.");

  const found = { project: stack.project, stack: name, resources };
  printAnswer("status", options, found, statusLines(found, options.full));
  return objects;
}
