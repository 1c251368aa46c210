import { groupBy } from "../model/group";
import type { KubeDocument } from "../model/object";

/** One reason for which a pod is not ready, or may not stay so. */
export interface Trouble {
  /**
   * `slow` is any state that time may well end, such as a probe that has yet to pass or a pod with no node. An `attempt`
   * is a failure that a Job will try again. The others say how a pod is broken.
   */
  readonly kind: "slow" | "attempt" | "image" | "config" | "admission" | "crash";
  /** It has crashed and runs again, so it may be over. */
  readonly recovering?: boolean;
  /** The same for every pod with this cause, whatever the details in `text`. */
  readonly cause: string;
  /** It quotes the cluster, and has to be masked. */
  readonly text: string;
  /** Every start goes through it, so it is not news. */
  readonly routine?: boolean;
  /** Absent if the pod could not be created. */
  readonly pod?: KubeDocument;
  /** The log that explains it. */
  readonly log?: { readonly container: string; readonly previous?: boolean };
  /** When the try that failed began, if that is known. */
  readonly triedAt?: number;
}

export const isBroken = ({ kind }: Trouble) => kind !== "slow" && kind !== "attempt";

const gravity = (trouble: Trouble) =>
  isBroken(trouble) ? 3 : trouble.kind === "attempt" ? 2 : Number(!trouble.routine);

const MAX_CAUSES = 3;

export interface TroubleCause {
  /** That of one of the pods. */
  readonly trouble: Trouble;
  readonly text: string;
}

/** The gravest causes, each once. Pods that are only starting are left out where there is more to say. */
export function causesOf(troubles: readonly Trouble[]): TroubleCause[] {
  const sorted = troubles.toSorted((a, b) => gravity(b) - gravity(a));
  const told = sorted.every(({ routine }) => routine) ? sorted : sorted.filter(({ routine }) => !routine);
  return groupBy(told, ({ cause }) => cause)
    .slice(0, MAX_CAUSES)
    .map((alike) => {
      const [trouble] = alike;
      const others = new Set(alike.map(({ pod }) => pod)).size - 1;
      const where = trouble.pod && `pod ${trouble.pod.metadata.name}${others > 0 ? ` and ${others} more` : ""}: `;
      return { trouble, text: `${where ?? ""}${trouble.text}` };
    });
}
