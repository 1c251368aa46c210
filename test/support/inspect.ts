// `kubesteady explain`, `rules` and `status` on a TestStack.
import { parseObjectName, rulesInUse } from "../../core/inspect";
import { explainObjects, inspectResources } from "../../provider/inspect/inspect";
import { readStatus } from "../../provider/inspect/status";
import { Run } from "../../provider/run/run";
import { decodeState } from "../../provider/stored/outputs";

function opened(stack) {
  const run = new Run(stack.host(new Map(), "preview"));
  run.progress.noteProgram(true);
  const outputs = [...stack.state.values()].map((resource) => resource.outputs).filter(({ __state }) => __state);
  return [run, outputs.map((one) => decodeState(one)), { rules: "Pulumi.dev.yaml" }];
}

export const explained = async (stack, name, { namespace, ...question } = {}) =>
  (await explainObjects(...opened(stack), parseObjectName(name, namespace), question))[0];

export const rulesOf = async (stack) => rulesInUse(await inspectResources(...opened(stack)));

export function statusOf(stack) {
  const [run, states] = opened(stack);
  return readStatus(run, states);
}
