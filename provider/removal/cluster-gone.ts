// KUBESTEADY_CLUSTER_GONE lets a refresh or a delete forget objects, but only those of a cluster that is really out of reach.
import * as http from "node:http";
import * as https from "node:https";
import { ClusterError } from "../../core/kube";
import { isSameCluster, isSwitchedOn, UserError } from "../../core/model";
import type { State } from "../../core/model";
import { KubeconfigError } from "../run/clusters";
import type { Run } from "../run/run";
import { readStored } from "../stored/scope";

const VARIABLE = "KUBESTEADY_CLUSTER_GONE";
const PROBE_TIMEOUT = 5000;

/** Expired credentials, or the wrong context, are no reason to forget a cluster that still answers. This sends none. */
function answers(server: string): Promise<boolean> {
  return new Promise((resolve) => {
    const options = { rejectUnauthorized: false, agent: false, signal: AbortSignal.timeout(PROBE_TIMEOUT) };
    (server.startsWith("http:") ? http : https)
      .get(`${server.replace(/\/$/, "")}/version`, options, (response) => {
        response.resume();
        resolve([200, 401, 403].some((code) => code === response.statusCode));
      })
      .on("error", () => resolve(false));
  });
}

async function findOut(run: Run, state: State): Promise<boolean> {
  try {
    return await readStored(run, state, async ({ session }) => {
      const found = await session.cluster.identify();
      if (isSameCluster(state.cluster, found)) return false;
      // Another cluster has taken its address.
      if (found.server === state.cluster.server) return true;
      throw new UserError("The kubeconfig leads to another cluster.");
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return !(await answers(state.cluster.server));
  }
}

/** Runs `work` on a resource's cluster. Undefined if the cluster is gone, and the user has said so. */
export async function unlessGone<T>(run: Run, state: State, work: () => Promise<T>): Promise<T | undefined> {
  const { server } = state.cluster;
  if (isSwitchedOn(VARIABLE)) {
    if (!(await run.clusters.isGone(state, () => findOut(run, state)))) return work();
    run.warnOnce(
      `warning: The cluster at ${server} cannot be reached and ${VARIABLE} is set, so its objects are forgotten.`,
    );
    return undefined;
  }
  return work().catch((error: unknown) => {
    if (!(error instanceof ClusterError || error instanceof KubeconfigError)) throw error;
    throw new ClusterError(
      `${error.message} If the cluster at ${server} is gone for good, run again with ${VARIABLE}=true.`,
    );
  });
}
