import { isKindOf, parseObjectName, readHistory } from "../../core/inspect";
import type { ObjectName } from "../../core/inspect";
import { openSession } from "../../core/kube";
import { describeError, UserError, writtenBy } from "../../core/model";
import type { Access, History, Ref, State } from "../../core/model";
import { historyLines } from "../../core/report";
import { readStored } from "../../provider/stored/scope";
import { openDeployed, printAnswer } from "../inspection";
import type { AnswerOptions } from "../inspection";
import { findProjectFile, Stack } from "../stack";
import type { StackOptions } from "../stack";

export interface HistoryOptions extends AnswerOptions, StackOptions, Access {
  readonly namespace?: string;
}

/** The stack that was named, or else the folder's selected one if that can be read. */
async function stackInUse(options: HistoryOptions) {
  if (options.stack ?? options.cwd) return openDeployed(new Stack(options));
  if ((options.kubeconfig ?? options.context) || !findProjectFile(process.cwd())) return undefined;
  return openDeployed(new Stack(options)).catch((error: unknown) => {
    console.error(`Going by kubectl's context, since this folder's stack cannot be read: ${describeError(error)}`);
    return undefined;
  });
}

const WORKLOAD_KINDS = ["Deployment", "StatefulSet", "DaemonSet"].map((kind) => ({ apiVersion: "apps/v1", kind }));

/** As for kubectl, a kind alone stands for all of its objects. */
function parseWorkload(text: string): Partial<ObjectName> {
  return WORKLOAD_KINDS.some((type) => isKindOf(text, type)) ? { kind: text } : parseObjectName(text);
}

async function read(workload: Partial<ObjectName> | undefined, options: HistoryOptions): Promise<History> {
  const { run, states = [] } = (await stackInUse(options)) ?? {};
  const isWanted = (ref: Ref) =>
    ref.apiVersion === "apps/v1" &&
    (options.namespace ?? ref.namespace) === ref.namespace &&
    (workload?.name ?? ref.name) === ref.name &&
    isKindOf(workload?.kind, ref);
  const wantedIn = (state: State) => writtenBy(state).flatMap(({ ref }) => (isWanted(ref) ? ref : []));
  const holders = states.filter((one) => wantedIn(one).length > 0);
  const state = holders.find(({ patch }) => !patch) ?? holders[0] ?? states[0];
  if (!run || !state) {
    const { cluster } = openSession({ kubeconfig: options.kubeconfig, context: options.context });
    return readHistory(cluster, { workload, namespace: options.namespace ?? cluster.client.connection.namespace });
  }
  // The stack knows the cluster, the namespace, and which values are secret.
  const namespace = options.namespace ?? wantedIn(state)[0]?.namespace ?? state.namespace;
  const others = new Set(holders.flatMap(wantedIn).map((ref) => ref.namespace));
  others.delete(namespace);
  if (others.size > 0)
    console.error(`Showing the namespace ${namespace}. The stack has more in ${[...others].join(", ")}: use -n.`);
  const records = states.flatMap(writtenBy);
  const { session } = await readStored(run, state, (scope) => Promise.resolve(scope));
  return readHistory(session.cluster, { workload, namespace, records });
}

/** `words` are none, `deploy`, `deploy/web` or `deploy web`. */
export async function history(words: string[], options: HistoryOptions): Promise<void> {
  if (words.length > 1 && words.join("/").split("/").length > 2)
    throw new UserError("Give one workload, as in: history deploy/web");
  const found = await read(words.length > 0 ? parseWorkload(words.join("/")) : undefined, options);
  printAnswer("history", options, found, historyLines(found, options.full));
}
