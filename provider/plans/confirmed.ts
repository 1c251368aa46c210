// `pulumi up` previews, asks, and then plans again. A hotfix may land while the user reads, so the update is held to
// nothing graver than what was confirmed.
import { emptyPlan, groupBy, keyOf, throwIfAny } from "../../core/model";
import type { ObjectPlan, Ref } from "../../core/model";
import { describeEscalation, effectsOf, isUnnamed, Shown } from "../../core/shown";
import type { Effect } from "../../core/shown";
import type { Notes } from "../engine/host";

/** One resource on one cluster. One that is being deleted has no URN, and a new one has no lasting owner label. */
export interface PlannedResource {
  readonly server: string;
  readonly owner: string;
  readonly urn?: string;
}

/** What the preview has shown under one resource. */
interface Note extends PlannedResource {
  readonly effects: Effect[];
  readonly deletes: Ref[];
  /** The keys of the objects that the server was asked about. Of the others, the preview promised nothing. */
  readonly checked: string[];
  readonly mayDeleteMore: boolean;
}

/** What the preview does not know here may decide what is pruned, or which claims go with a replica or an owner. */
const hidesDeletes = (plan: ObjectPlan) =>
  plan.unverified !== undefined &&
  (isUnnamed(plan) || plan.unreadable || plan.kind === "StatefulSet" || ["delete", "replace"].includes(plan.action));

export class ConfirmedPlan {
  private previewed?: { shown: Shown; byWriter: Map<string | undefined, Note[]> };

  constructor(private readonly notes: Notes<Note>) {}

  /** In the preview. `joined` are the plans of the same objects, with what other resources do to them. */
  note(writer: PlannedResource, own: readonly ObjectPlan[], joined: readonly ObjectPlan[]): void {
    const effects = joined.flatMap((plan) => (plan.hook ? [] : effectsOf({ ...plan, cluster: writer.server })));
    const deletes = own.flatMap(({ action, hook, apiVersion, kind, namespace, name }) =>
      action === "delete" && !hook ? { apiVersion, kind, namespace, name } : [],
    );
    const checked = own.filter(({ unverified }) => !unverified).map(keyOf);
    this.notes.add([{ ...writer, effects, deletes, checked, mayDeleteMore: own.some(hidesDeletes) }]);
  }

  /** In the update. */
  assertCovers(writer: PlannedResource, plans: readonly ObjectPlan[]): void {
    throwIfAny(
      this.graverIn(writer, plans).map(
        (graver) =>
          `${describeEscalation(graver, "preview")}, so it was not written. Run up again to see the new plan.`,
      ),
    );
  }

  /** In the update. */
  allowsDelete(writer: PlannedResource, ref: Ref): boolean {
    return this.graverIn(writer, [emptyPlan(ref, "delete")]).length === 0;
  }

  /** In the update, what the preview showed as deleted. */
  deletes(): Ref[] {
    return this.notes.all().flatMap(({ deletes }) => deletes);
  }

  private graverIn({ server, owner, urn }: PlannedResource, plans: readonly ObjectPlan[]) {
    const { shown, byWriter } = (this.previewed ??= this.read());
    const notes = byWriter.get(urn ?? owner) ?? [];
    const checked = new Set(notes.flatMap((note) => note.checked));
    const listedEveryDelete = notes.length > 0 && !notes.some(({ mayDeleteMore }) => mayDeleteMore);
    const promised = plans.filter(
      (plan) => !plan.hook && (checked.has(keyOf(plan)) || (plan.action === "delete" && listedEveryDelete)),
    );
    return shown.graverIn(promised.map((plan) => ({ ...plan, cluster: server })));
  }

  private read() {
    const all = this.notes.all();
    const by = (field: "urn" | "owner") =>
      groupBy(all, (note) => note[field] ?? "").map((group) => [group[0][field], group] as const);
    return {
      shown: new Shown(all.flatMap(({ effects }) => effects)),
      byWriter: new Map([...by("urn"), ...by("owner")]),
    };
  }
}
