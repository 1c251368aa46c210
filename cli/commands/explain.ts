import { parseObjectName } from "../../core/inspect";
import { UserError } from "../../core/model";
import { concealValues, explanationLines } from "../../core/report";
import { explainObjects } from "../../provider/inspect/inspect";
import { hasPublicLog } from "../../provider/plans/public-log";
import { openDeployed, printAnswer, ruleFiles } from "../inspection";
import type { AnswerOptions } from "../inspection";
import type { Stack } from "../stack";

export interface ExplainOptions extends AnswerOptions {
  readonly namespace?: string;
  readonly manager?: string;
}

/** `words` are `deploy/web [key]` or, as kubectl takes it too, `deploy web [key]`. */
export async function explain(stack: Stack, [first = "", ...rest]: string[], options: ExplainOptions): Promise<void> {
  const [object, key, extra] =
    first.includes("/") || rest.length === 0 ? [first, ...rest] : [`${first}/${rest[0]}`, ...rest.slice(1)];
  if (extra !== undefined || key === "")
    throw new UserError("Give one object and at most one key, as in: explain deploy/web team");
  const wanted = parseObjectName(object, options.namespace);
  const [{ run, states }, files] = await Promise.all([openDeployed(stack), ruleFiles(stack)]);
  const found = await explainObjects(run, states, files, wanted, { key, manager: options.manager });
  const objects = hasPublicLog(process.env) ? found.map(concealValues) : found;
  const answer = { project: stack.project, stack: await stack.name(), objects };
  printAnswer("explain", options, answer, objects.flatMap(explanationLines));
}
