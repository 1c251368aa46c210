import { rulesInUse } from "../../core/inspect";
import type { RulesInUse } from "../../core/model";
import { ruleUseLines } from "../../core/report";
import { combine, RuleSet } from "../../core/rules";
import { settingsIn } from "../../provider/engine/host";
import { inspectResources } from "../../provider/inspect/inspect";
import { openDeployed, printAnswer, ruleFiles } from "../inspection";
import type { AnswerOptions } from "../inspection";
import { inspectPulumiKubernetes } from "../pulumi-kubernetes/drift";
import type { Stack } from "../stack";

export async function rules(stack: Stack, options: AnswerOptions): Promise<RulesInUse> {
  const [{ run, states, resources }, files] = await Promise.all([openDeployed(stack), ruleFiles(stack)]);
  const [ours, theirs] = await Promise.all([
    inspectResources(run, states, files),
    inspectPulumiKubernetes(stack, resources),
  ]);
  // A drift report holds pulumi-kubernetes' objects to the stack's rules too. With no objects at all, those are still listed.
  const rest = async () => ({
    rules: new RuleSet(combine(settingsIn(await stack.config()))),
    sources: { files, resource: "", own: {} },
    objects: theirs,
  });
  const found = rulesInUse(theirs.length > 0 || ours.length === 0 ? [...ours, await rest()] : ours);
  const answer = { project: stack.project, stack: await stack.name(), ...found };
  printAnswer("rules", options, answer, ruleUseLines(found, options.full));
  return found;
}
