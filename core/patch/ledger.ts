import { throwIfAny } from "../model/errors";
import { equal, hasUnknown } from "../model/json";
import type { Json } from "../model/json";
import { describeRef, keyOf } from "../model/object";
import type { Ref } from "../model/object";
import type { PatchRecord } from "../model/patch";
import type { State } from "../model/state";

interface Declared {
  readonly urn: string;
  /** The name of its resource. */
  readonly resource: string;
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

  constructor(
    private readonly ref: Ref,
    private readonly storedStates: () => Promise<State[]>,
  ) {}

  /** The records of this stack's patches on the object. Reading them takes an export of the state. */
  async stored(): Promise<PatchRecord[]> {
    return (await this.storedStates()).flatMap(({ patch }) =>
      patch && keyOf(patch.ref) === keyOf(this.ref) ? patch : [],
    );
  }

  /** Refuses a patch that sets a field otherwise than an earlier one. */
  declare(patch: Declared): void {
    this.declared.set(patch.urn, patch);
    const problems = [...this.declared.values()].flatMap((other) =>
      [...patch.values].flatMap(([id, { shown, value }]) => {
        const theirs = other.values.get(id);
        if (!theirs || equal(theirs.value, value) || hasUnknown([theirs.value ?? null, value ?? null])) return [];
        const names = `"${other.resource}" and "${patch.resource}"`;
        return `${describeRef(this.ref)}: the patches ${names} set ${shown} to different values. Remove it from one of them.`;
      }),
    );
    throwIfAny(problems);
  }

  /** What the running program's patches set, each by path. */
  declaredValues(): Declared["values"][] {
    return [...this.declared.values()].map(({ values }) => values);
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
