// Decides when a broken pod has had long enough.
import { createdAt } from "../health/pod";
import { isBroken } from "../health/trouble";
import type { Trouble } from "../health/trouble";
import type { KubeDocument } from "../model/object";
import type { Activity } from "./activity";

/** A trouble that is out of sight for this long is over. One may hide for a moment, as while a pod is made anew. */
const FORGOTTEN_AFTER = 15_000;
/** The kubelet doubles its pause between tries, up to five minutes. */
const LONGEST_BACK_OFF = 330_000;

/** The clocks of one workload: one for each kind of trouble. */
export class GiveUpClocks {
  private readonly clocks = new Map<Trouble["kind"], { since: number; lastSeen: number }>();

  /** `giveUpAfter` is in seconds. */
  constructor(
    private readonly activity: Activity,
    private readonly giveUpAfter: number,
  ) {}

  get areRunning(): boolean {
    return this.clocks.size > 0;
  }

  /** A StatefulSet replaces a rejected pod at once, so only frequent looks see that it goes on. */
  get isEasilyMissed(): boolean {
    return this.clocks.has("admission");
  }

  /** Returns whether it is time to give up. `clusterNow` is the time by the clock of the troubles' timestamps. */
  note(workload: KubeDocument, troubles: readonly Trouble[], clusterNow: number): boolean {
    const now = Date.now();
    const broken = troubles.filter(isBroken);
    for (const { kind } of broken) this.clocks.set(kind, { since: this.clocks.get(kind)?.since ?? now, lastSeen: now });
    for (const [kind, { lastSeen }] of this.clocks) if (now - lastSeen > FORGOTTEN_AFTER) this.clocks.delete(kind);

    const { lastProgress, lastWork } = this.activity;
    return broken.some((trouble) => {
      // No pod that is still starting will bring an image, and such a pod is often waiting for the broken one.
      const othersStopped = trouble.kind === "image" ? lastProgress : lastWork;
      const since = Math.max(this.clocks.get(trouble.kind)?.since ?? now, othersStopped);
      const isLate = !trouble.recovering && now - since >= this.giveUpAfter * 1000;
      return isLate && clusterNow >= triedAgainBy(trouble, workload, lastProgress + clusterNow - now);
    });
  }
}

/** What the run did last may have mended it, which only the next try can show. A pause is at most twice a pod's age. */
function triedAgainBy({ pod, triedAt = 0 }: Trouble, workload: KubeDocument, lastProgress: number): number {
  if (triedAt >= lastProgress) return 0;
  return lastProgress + Math.min(2 * (lastProgress - createdAt(pod ?? workload)), LONGEST_BACK_OFF);
}
