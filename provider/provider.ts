// The dynamic provider's interface: sorts Pulumi's calls, and words their failures.
import { randomUUID } from "node:crypto";
import { UserError } from "../core/model";
import type { State } from "../core/model";
import { unlessGone } from "./removal/cluster-gone";
import { EarlyPrunes } from "./removal/early-prunes";
import type { Host } from "./engine/host";
import { messageOf, PartialFailure, withoutStack, withState } from "./calls/failures";
import { apply, checkNew, diff } from "./calls/objects";
import { withOtherDrift } from "./inspect/other-drift";
import { applyPatch, checkNewPatch, diffPatch, removePatch } from "./calls/patches";
import { DriftRefusal } from "./plans/present";
import { planPrune, prune } from "./removal/pruner";
import { read } from "./calls/refresh";
import { remove } from "./removal/remove";
import { StayingResources } from "./removal/staying";
import { Run } from "./run/run";
import { toStore } from "./run/to-store";
import { decodeHead, decodeProgram } from "./stored/inputs";
import type { Inputs, ProgramHead, PrunerInputs, Transient } from "./stored/inputs";
import { decodeState } from "./stored/outputs";
import type { Outputs } from "./stored/outputs";

type Props<T> = (T | PrunerInputs) & Transient & { __provider?: string };

const isPruner = (props: object): props is PrunerInputs => "__prunes" in props;

export function createProvider(host: Host) {
  const run = new Run(host);
  const { progress } = run;
  const earlyPrunes = new EarlyPrunes(run);
  const staying = new StayingResources(run);

  function fail(error: unknown): never {
    progress.noteFailure();
    throw withoutStack(run, error);
  }

  async function register(program: ProgramHead): Promise<void> {
    run.stack.identify({ name: program.stackName });
    if (!program.ownKubeconfig)
      run.program.noteStackSettings({ ...program.stackSettings, kubeconfig: program.kubeconfig });
    // Its companion will look for what a killed run left, which Pulumi forgets when it next saves the state.
    // A preview looks for removed resources in it.
    const inventory = program.pruned || run.preview ? run.stack.inventory().catch(() => undefined) : undefined;
    if (!run.preview) await inventory;
  }

  async function checkProgram(inputs: Inputs, isNew: boolean): Promise<void> {
    const head = decodeHead(inputs);
    const isFirstCheck = progress.noteCheck(head.urn);
    await register(head);
    await staying.assertApproved();
    if (!isNew) return;
    const program = decodeProgram(inputs);
    await (program.patch ? checkNewPatch(run, program) : checkNew(run, program, isFirstCheck));
    await staying.note(program.urn);
    await earlyPrunes.revise();
  }

  async function checkPruner({ __prunes: urn }: PrunerInputs, isNew: boolean): Promise<void> {
    // A replacement is checked again, as if it were new.
    if (!progress.noteCheck(`pruner of ${urn}`) || !isNew) return;
    await (earlyPrunes.has(urn) ? earlyPrunes.postpone(urn) : planPrune(run, urn, urn));
  }

  async function write(inputs: Props<Inputs>, olds?: Outputs) {
    try {
      if (isPruner(inputs)) {
        // After a failed first up, the set is there before its companion, which has no old self to do the pruning.
        await prune(run, inputs.__prunes);
        return { id: randomUUID(), outs: { __prunes: inputs.__prunes } };
      }
      const { urn, patch } = decodeHead(inputs);
      progress.noteWriteStarted(urn);
      const { id, outputs } = await (patch ? applyPatch(run, urn) : apply(run, urn, olds !== undefined));
      return { id, outs: toStore(run, outputs, olds) };
    } catch (error) {
      if (!(error instanceof PartialFailure)) fail(error);
      progress.noteFailure();
      throw withState(run, error, { olds, stub: inputs.__provider });
    }
  }

  async function stepFor(id: string, olds: Outputs, news: Props<Inputs>): Promise<"same" | "update" | "replace"> {
    const name = isPruner(news) ? `pruner of ${news.__prunes}` : decodeHead(news).urn;
    if (!progress.wasChecked(name)) {
      // A refresh ends with a diff against the stored inputs. A plan for those would declare objects that the program
      // may have dropped, and no delete would touch them.
      const changed = progress.changedInRefresh(id);
      if (changed !== undefined) return changed ? "update" : "same";
      throw new Error(`Pulumi asked for the diff of ${name}, which it had neither checked nor read.`);
    }
    if (isPruner(news)) {
      const urn = news.__prunes;
      return (await (earlyPrunes.has(urn) ? earlyPrunes.plan(urn, id) : planPrune(run, urn, id))) ? "replace" : "same";
    }
    const program = decodeProgram(news);
    run.program.noteActedOn(id);
    const state = decodeState(olds);
    run.secrets.learn(state, { outdated: true });
    const step = await (program.patch ? diffPatch : diff)(run, program, state);
    await staying.note(program.urn, step === "replace" ? undefined : id);
    await earlyPrunes.revise();
    if (step === "replace") progress.noteReplacement(id, name);
    return step;
  }

  async function deleteResource(state: State): Promise<void> {
    const { owner, stackName } = state.marks;
    run.secrets.learn(state);
    run.program.noteActedOn(owner);
    run.stack.identify({ name: stackName, storedBy: owner });
    if (!host.command.known) {
      // It may be a destroy that has run the program, which still declares this very resource.
      run.program.noteActedOn(owner, (await run.stack.resource(owner))?.urn);
    }
    run.program.catchUp();
    await unlessGone(run, state, () => (state.patch ? removePatch : remove)(run, state));
  }

  return {
    async check(olds: { __provider?: string }, news: Props<Inputs>) {
      const { __preview, __problem, __after, __early, ...inputs } = news;
      const isNew = olds.__provider === undefined;
      progress.noteProgram(__preview === true);
      try {
        if (__problem) throw new UserError(__problem);
        if (__early && isPruner(inputs)) earlyPrunes.add(inputs.__prunes);
        if (isPruner(inputs)) await checkPruner(inputs, isNew);
        else await checkProgram(inputs, isNew);
        return { inputs };
      } catch (error) {
        progress.noteFailure();
        return { inputs, failures: [{ property: "", reason: messageOf(run, error) }] };
      }
    },

    async diff(id: string, olds: Outputs, news: Props<Inputs>) {
      const step = await stepFor(id, olds, news).catch(async (error: unknown) =>
        fail(error instanceof DriftRefusal && !progress.failed ? await withOtherDrift(run, error) : error),
      );
      return { changes: step !== "same", replaces: step === "replace" ? ["objects"] : [] };
    },

    create: (inputs: Props<Inputs>) => write(inputs),
    update: (_id: string, olds: Outputs, news: Props<Inputs>) => write(news, olds),

    async read(id: string, props: Props<Outputs>) {
      if ("__lastCall" in props) return staying.previewTheOthers().then(() => ({ id, props }), fail);
      progress.noteRefresh(id, false);
      if (isPruner(props)) return { id, props };
      try {
        const state = decodeState(props);
        const { outputs, changed = true } = (await unlessGone(run, state, () => read(run, state, props))) ?? {};
        progress.noteRefresh(id, changed);
        return { id: outputs ? id : "", props: outputs };
      } catch (error) {
        throw withoutStack(run, error);
      }
    },

    async delete(id: string, props: Props<Outputs>) {
      try {
        if (isPruner(props)) {
          await earlyPrunes.decide(id);
          return await prune(run, id);
        }
        await deleteResource(decodeState(props));
      } catch (error) {
        run.program.noteFailedDelete(id);
        throw withoutStack(run, error);
      }
    },
  };
}
