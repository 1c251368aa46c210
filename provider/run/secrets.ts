import { hasSecrets, keyOf, writtenBy } from "../../core/model";
import type { State } from "../../core/model";
import { Redactor, StackSecrets } from "../../core/secrets";
import type { StoredStack } from "../stored/stack";

/** The secrets that this run must keep out of what it shows. */
export class RunSecrets extends StackSecrets {
  private readonly learntOwners = new Set<string>();
  private learningOthers?: Promise<void>;

  constructor(private readonly stack: StoredStack) {
    super();
  }

  learn({ marks, ...state }: Pick<State, "records" | "patch"> & Partial<Pick<State, "marks">>): void {
    if (marks) this.learntOwners.add(marks.owner);
    for (const { ref, applied } of writtenBy(state).filter((record) => hasSecrets(record.applied))) {
      this.add(keyOf(ref), new Redactor(ref, applied.secrets ?? [], [applied.declared]));
    }
  }

  /** An event or a log may quote the secret of a resource that Pulumi has not asked about, so those are read first. */
  async masker(key: string, ownWords = false): Promise<(text: string) => string> {
    if (!ownWords) await (this.learningOthers ??= this.learnOthers());
    return (text) => this.mask(text, key);
  }

  private async learnOthers(): Promise<void> {
    const others = (await this.stack.inventory())?.resources.filter(({ owner }) => !this.learntOwners.has(owner));
    if (!others?.some(({ records }) => records.some(({ applied }) => !applied))) return;
    for (const state of await this.stack.decryptedStates()) this.learn(state);
  }
}
