// The clusters of one run, each by its identity and not its URL, and the connections to them.
import { openSession, secretsOfLogin } from "../../core/kube";
import type { ClusterSession } from "../../core/kube";
import { isCertainlySameCluster, isSwitchedOn, UserError } from "../../core/model";
import type { Access, ClusterId, State } from "../../core/model";
import { ClusterRunState } from "./cluster-state";
import type { StackContext } from "./cluster-state";

interface Connection {
  readonly session: ClusterSession;
  readonly stack: ClusterRunState;
}

type Identify = () => Promise<ClusterId>;

/** The kubeconfig leads nowhere, as when a cluster's tools have taken its context out. */
export class KubeconfigError extends UserError {}

function sessionFor(access: Access): ClusterSession {
  try {
    return openSession(access);
  } catch (error) {
    throw error instanceof UserError ? new KubeconfigError(error.message) : error;
  }
}

export class Clusters {
  private readonly states: ClusterRunState[] = [];
  private readonly connections = new Map<string, Promise<Connection>>();
  private readonly gone = new Map<string, Promise<boolean>>();
  private lastLookUp: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: StackContext) {}

  /** How many the run has met so far. */
  get length(): number {
    return this.states.length;
  }

  connect(access: Access, recorded?: ClusterId): Promise<Connection> {
    const key = JSON.stringify([access.kubeconfig, access.context]);
    const connection = this.connections.get(key) ?? this.open(access, recorded);
    this.connections.set(key, connection);
    return connection;
  }

  /** What the run knows of the cluster with this identity. It is only asked for when there may be two. */
  stateOf(identify: Identify): Promise<ClusterRunState> {
    const lookUp = async () => {
      for (const state of this.states) {
        const other = await state.identify?.().catch(() => undefined);
        if (other && isCertainlySameCluster(other, await identify())) return state;
      }
      const state = new ClusterRunState(this.context, identify);
      this.states.push(state);
      return state;
    };
    // One at a time, or two ways to one cluster would each find it new.
    return (this.lastLookUp = this.lastLookUp.then(lookUp, lookUp));
  }

  /** For a resource whose kubeconfig is not known yet. */
  unknownCluster(): ClusterRunState {
    return new ClusterRunState(this.context);
  }

  /** Asks `findOut` once for each cluster and credentials. */
  isGone({ cluster, access }: State, findOut: () => Promise<boolean>): Promise<boolean> {
    const key = JSON.stringify([cluster, access]);
    const answer = this.gone.get(key) ?? findOut();
    this.gone.set(key, answer);
    return answer;
  }

  private open(access: Access, recorded?: ClusterId): Promise<Connection> {
    const session = sessionFor(access);
    this.context.secrets.add(secretsOfLogin(session.cluster.client.connection));
    const { server, ca } = session.cluster.client.id;
    // The state's word saves a request. If it is wrong, reading the state's objects stops the run.
    const trusted = recorded?.server === server && recorded.ca === ca && !isSwitchedOn("KUBESTEADY_NEW_CLUSTER");
    const identify = () => (trusted ? Promise.resolve(recorded) : session.cluster.identify());
    return this.stateOf(identify).then((stack) => ({ session, stack }));
  }
}
