// The run's set of secrets, which also knows where the stack's other secrets are kept.
import type { ObjectPlan, State } from "../../core/model";
import { ignoredTexts, maskPlan, quotesOthers, SecretSet } from "../../core/secrets";
import type { Host } from "../engine/host";
import type { StateResource } from "../stored/deployment";
import { mayHaveSecrets, parsePublicPart } from "../stored/outputs";
import type { StoredStack } from "../stored/stack";

type Learnable = Pick<State, "marks" | "records" | "patch" | "releases" | "formerSecrets">;

export class RunSecrets extends SecretSet {
  private readonly learntOwners = new Set<string>();
  /** The values that rules keep in the plans so far. A resource that is yet to be planned may have one as a secret. */
  private readonly ignored = new Set<string>();
  private learningOthers?: Promise<void>;
  private othersUnread = false;

  constructor(private readonly stack: StoredStack) {
    super();
  }

  /** Some resource's secrets were needed and could not be read, so text from the cluster may still hold one. */
  get isIncomplete(): boolean {
    return this.othersUnread;
  }

  /** `outdated` says that the program declares the resource anew, so what was plain in it may be secret now. */
  learn({ marks, ...state }: Learnable, { outdated = false } = {}): void {
    if (this.learntOwners.has(marks.owner)) return;
    this.learntOwners.add(marks.owner);
    this.learnState(state, { outdated });
  }

  /** An event or a log may quote the secret of a resource that Pulumi has not asked about, so those are read first. */
  async masker(key: string, ownWords = false): Promise<(text: string) => string> {
    if (ownWords) return (text) => this.mask(text);
    await this.complete();
    return (text) => this.maskQuoted(text, key);
  }

  /** The same holds for what someone else wrote into an object. Call it before these plans are shown. */
  async prepareFor(plans: readonly ObjectPlan[]): Promise<void> {
    if (plans.some(quotesOthers)) await this.complete();
  }

  /** The host, with all that is shown through it masked. */
  guard(host: Host): Host {
    return {
      ...host,
      say: (line) => host.say(this.mask(line)),
      report: ({ plans, provisional, ...entry }, preview) => {
        const masked = { plans: plans.map((plan) => maskPlan(this, plan)), provisional: this.maskData(provisional) };
        host.report({ ...entry, ...masked, lateSecrets: this.takeLateSecrets() }, preview);
        for (const text of masked.plans.flatMap(ignoredTexts)) this.ignored.add(text);
      },
    };
  }

  private takeLateSecrets(): string[] | undefined {
    if (this.ignored.size === 0 || !this.isIn([...this.ignored])) return undefined;
    const found = [...this.ignored].filter((text) => this.isIn(text));
    for (const text of found) this.ignored.delete(text);
    return found;
  }

  /** Learns the secrets of the stack's other resources. It decrypts nothing if they have none. */
  complete(): Promise<void> {
    return (this.learningOthers ??= this.learnOthers());
  }

  private async learnOthers(): Promise<void> {
    const isUnlearnt = ({ outputs }: StateResource) => {
      if (typeof outputs?.__state !== "string") return true;
      const part = parsePublicPart(outputs.__state);
      return !this.learntOwners.has(part.marks.owner) && mayHaveSecrets(part);
    };
    const isReadable = (await this.stack.inventory()) !== undefined;
    if (isReadable && !(await this.stack.storedResources()).some(isUnlearnt)) return;
    const states = isReadable ? await this.stack.decryptedStates() : [];
    this.othersUnread = states.length === 0;
    for (const state of states) this.learn(state);
  }
}
