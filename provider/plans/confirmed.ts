// `pulumi up` previews, asks, and then plans again. A hotfix may land while the user reads, so the update is held to
// nothing graver than what was confirmed.
import { describeRef, graverThan, keyOf, throwIfAny } from "../../core/model";
import type { ObjectPlan, Ref } from "../../core/model";
import type { Notes } from "../engine/host";

type Line = Pick<ObjectPlan, "action" | "rollout"> & { readonly id: string; readonly ref: Ref };

const idOf = (server: string, plan: ObjectPlan) => `${server} ${keyOf(plan)}`;

function lineOf(server: string, plan: ObjectPlan): Line {
  const { apiVersion, kind, namespace, name, action, rollout } = plan;
  return { id: idOf(server, plan), ref: { apiVersion, kind, namespace, name }, action, rollout };
}

export class ConfirmedPlan {
  private byId?: Map<string, Line>;

  constructor(private readonly notes: Notes<Line>) {}

  /** In the preview, remembers these plans. In the update, throws if one is graver than it was then. */
  hold(preview: boolean, server: string, all: readonly ObjectPlan[]): void {
    // A preview that could not ask the server has said so, and promised nothing.
    const plans = all.filter(({ hook, unverified }) => !hook && !(preview && unverified));
    if (plans.length === 0) return;
    if (preview) return this.notes.add(plans.map((plan) => lineOf(server, plan)));
    throwIfAny(
      plans.flatMap((plan) => {
        const shown = this.confirmed().get(idOf(server, plan));
        const graver = shown && graverThan(shown, plan);
        return graver
          ? `${describeRef(plan)} now needs a ${graver} that the preview did not show, so it was not written. Run up again to see the new plan.`
          : [];
      }),
    );
  }

  /** In the update, what the preview showed as deleted. */
  deletes(): Ref[] {
    return [...this.confirmed().values()].filter(({ action }) => action === "delete").map(({ ref }) => ref);
  }

  /** A workload that Reloader restarts may be listed twice, and the last line counts. */
  private confirmed(): Map<string, Line> {
    return (this.byId ??= new Map(this.notes.all().map((line) => [line.id, line])));
  }
}
