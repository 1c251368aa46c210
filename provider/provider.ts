// The dynamic provider's interface: sorts Pulumi's calls, and words their failures.
import { randomUUID } from "node:crypto";
import { describeError, Run, UserError } from "../core";
import type { Host, Inputs, Outputs, PrunerInputs, Transient } from "../core";
import { Objects, PartialFailure } from "./objects";
import { Pruner } from "./pruner";

type Props<T> = (T | PrunerInputs) & Transient & { __provider?: string };

const isPruner = (props: object): props is PrunerInputs => "__prunes" in props;

const identityOf = (inputs: Props<Inputs>) => (isPruner(inputs) ? inputs.__prunes : inputs.__program);

/** Pulumi's host prints `${error}: ${error.stack}` before it passes the message on. */
function throwWithoutStack(error: unknown): never {
  throw Object.assign(new Error(describeError(error)), { toString: () => "kubesteady", stack: "stopped at an error" });
}

export function createProvider(host: Host) {
  const run = new Run(host);
  const pruner = new Pruner();
  const objects = new Objects(run, pruner);
  /** The inputs that the running program has registered. */
  const checked = new Set<string>();
  /** The ids of the resources that a refresh found to have lost objects. */
  const shrunk = new Set<string>();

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
      if (!(error instanceof PartialFailure)) throwWithoutStack(error);
      // With these three, Pulumi saves the state although the step failed.
      const properties = { ...error.outputs, __provider: inputs.__provider };
      throw Object.assign(error, { id: error.id, properties, reasons: [error.message] });
    }
  }

  return {
    async check(olds: { __provider?: string }, news: Props<Inputs>) {
      const { __preview, __problem, __after, ...inputs } = news;
      checked.add(identityOf(inputs));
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
      // Pulumi also asks with stored inputs: after a refresh, and when a dependency is replaced. A plan for those would
      // claim objects that the program may have dropped, and no delete would touch them.
      if (!checked.has(identityOf(news))) return { changes: shrunk.has(id) };
      try {
        const step = isPruner(news)
          ? pruner.plan(news.__prunes, id)
            ? "replace"
            : "same"
          : await objects.diff(olds, news);
        return { changes: step !== "same", replaces: step === "replace" ? ["objects"] : [] };
      } catch (error) {
        throwWithoutStack(error);
      }
    },

    create: (inputs: Props<Inputs>) => apply(inputs),
    update: (_id: string, olds: Outputs, news: Props<Inputs>) => apply(news, olds),

    async read(id: string, props: Props<Outputs>) {
      if (isPruner(props)) return { id, props };
      const current = await objects.read(props).catch(throwWithoutStack);
      if (current?.__state !== props.__state) shrunk.add(id);
      return { id: current ? id : "", props: current };
    },

    async delete(id: string, props: Props<Outputs>) {
      try {
        await (isPruner(props) ? pruner.prune(id) : objects.delete(props));
      } catch (error) {
        throwWithoutStack(error);
      }
    },
  };
}
