import { describeRef, equal, hasUnknown, throwIfAny } from "../../core/model";
import type { Json, PatchRecord, Ref } from "../../core/model";
import { resourceName } from "../stored/legacy";

interface Declared {
  readonly urn: string;
  readonly manager: string;
  /** By path, as the plan shows it. */
  readonly values: ReadonlyMap<string, { readonly shown: string; readonly value?: Json }>;
}

/** What the patches of one run have declared and written on one object. */
export class PatchLedger {
  /** By manager. */
  readonly written = new Map<string, PatchRecord>();
  private readonly declared = new Map<string, Declared>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly ref: Ref) {}

  /** Refuses a patch that sets a field otherwise than an earlier one. */
  declare(patch: Declared): void {
    this.declared.set(patch.urn, patch);
    const problems = [...this.declared.values()].flatMap((other) =>
      [...patch.values].flatMap(([id, { shown, value }]) => {
        const theirs = other.values.get(id);
        if (!theirs || equal(theirs.value, value) || hasUnknown([theirs.value ?? null, value ?? null])) return [];
        const names = `"${resourceName(other.urn)}" and "${resourceName(patch.urn)}"`;
        return `${describeRef(this.ref)}: the patches ${names} set ${shown} to different values. Remove it from one of them.`;
      }),
    );
    throwIfAny(problems);
  }

  /** Whether the running program has a patch with this manager. */
  declares(manager: string): boolean {
    return [...this.declared.values()].some((patch) => patch.manager === manager);
  }

  /** Patches take turns, so that each knows what the ones before it replaced. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work, work);
    this.turn = result;
    return result;
  }
}
