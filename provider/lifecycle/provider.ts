// The dynamic provider's interface: sorts Pulumi's calls, and words their failures.
import { randomUUID } from "node:crypto";
import { Run } from "../apply/run";
import type { Host } from "../apply/run";
import { describeError, UserError } from "../model/errors";
import type { Inputs, PrunerInputs, Transient } from "../model/program";
import type { Outputs } from "../model/state";
import { Objects, PartialFailure } from "./objects";
import { Pruner } from "./pruner";

type Props<T> = (T | PrunerInputs) & Transient & { __provider?: string };

const isPruner = (props: object): props is PrunerInputs => "__prunes" in props;

/** Pulumi's host prints `${error}: ${error.stack}` before it passes the message on. */
function plainly(error: unknown): never {
  throw Object.assign(new Error(describeError(error)), { toString: () => "kubesteady", stack: "stopped at an error" });
}

export function createProvider(host: Host) {
  const run = new Run(host);
  const pruner = new Pruner();
  const objects = new Objects(run, pruner);

  async function apply(inputs: Props<Inputs>, outputs?: Outputs) {
    try {
      if (isPruner(inputs)) {
        // After a failed first up, the set is there before its companion, which has no old self to do the pruning.
        await pruner.prune(inputs.__prunes);
        return { id: randomUUID(), outs: { __prunes: inputs.__prunes } };
      }
      const result = await objects.apply(inputs, outputs);
      return { id: result.id, outs: result.outputs };
    } catch (error) {
      if (!(error instanceof PartialFailure)) plainly(error);
      // With these three, Pulumi saves the state although the step failed.
      const properties = { ...error.outputs, __provider: inputs.__provider };
      throw Object.assign(error, { id: error.id, properties, reasons: [error.message] });
    }
  }

  return {
    async check(olds: { __provider?: string }, news: Props<Inputs>) {
      const { __preview, __problem, __after, ...inputs } = news;
      run.hasProgram = true;
      run.preview = __preview === true;
      try {
        if (__problem) throw new UserError(__problem);
        if (olds.__provider !== undefined) return { inputs };
        if (isPruner(inputs)) pruner.plan(inputs.__prunes, inputs.__prunes);
        else await objects.checkNew(inputs);
        return { inputs };
      } catch (error) {
        return { inputs, failures: [{ property: "", reason: describeError(error) }] };
      }
    },

    async diff(id: string, olds: Outputs, news: Props<Inputs>) {
      // Only Pulumi's question whether replacing a dependency replaces us comes without a check. It does not.
      if ("__after" in news) return { changes: false };
      try {
        const step = isPruner(news)
          ? pruner.plan(news.__prunes, id)
            ? "replace"
            : "same"
          : await objects.diff(olds, news);
        return { changes: step !== "same", replaces: step === "replace" ? ["objects"] : [] };
      } catch (error) {
        plainly(error);
      }
    },

    create: (inputs: Props<Inputs>) => apply(inputs),
    update: (_id: string, olds: Outputs, news: Props<Inputs>) => apply(news, olds),

    async read(id: string, props: Props<Outputs>) {
      const current = isPruner(props) ? props : await objects.read(props).catch(plainly);
      return { id: current ? id : "", props: current };
    },

    async delete(id: string, props: Props<Outputs>) {
      try {
        await (isPruner(props) ? pruner.prune(id) : objects.delete(props));
      } catch (error) {
        plainly(error);
      }
    },
  };
}
