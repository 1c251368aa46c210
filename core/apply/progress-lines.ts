// What is said while waits go on: a new cause at once, and where things stand now and then.
import { causesOf } from "../health/trouble";
import { firstFew } from "../model/errors";
import { isContainer } from "../model/json";
import type { Json } from "../model/json";
import { describeRef } from "../model/object";
import { learnSecretsOf } from "./container-log";
import type { ApplyContext } from "./context";
import type { Open } from "./verdict";

const EVERY = 10_000;
const MAX_AT_ONCE = 3;

/** Whether any text in a status begins with a word that the reason has too. */
function mayQuote(reason: string, status: Json | undefined): boolean {
  if (typeof status === "string") return reason.includes(status.trim().split(/\s/)[0] ?? "");
  return isContainer(status) && Object.values(status).some((value) => mayQuote(reason, value));
}

/** A Job tells of its attempts itself. */
const notable = ({ troubles = [] }: Open) => troubles.filter(({ routine, kind }) => !routine && kind !== "attempt");

export class ProgressLines {
  private next = EVERY;
  private readonly told = new Set<string>();

  constructor(private readonly context: ApplyContext) {}

  /** `waited` is in milliseconds. */
  async tell(open: readonly Open[], waited: number): Promise<void> {
    const news = open.filter((item) => {
      const before = this.told.size;
      for (const { cause } of notable(item)) this.told.add(`${item.operation.key} ${cause}`);
      return this.told.size > before;
    });
    if (news.length === 0 && waited < this.next) return;
    this.next = waited + Math.max(EVERY, waited / 4);
    const shown =
      news.length > 0 ? news.slice(0, MAX_AT_ONCE) : [open.find((item) => notable(item).length > 0) ?? open[0]];
    const more = open.length > 1 ? ` (and ${open.length - 1} more)` : "";
    for (const item of shown) {
      if (item) this.context.say(`Waiting for ${await this.describe(item)}${more}, ${Math.round(waited / 1000)} s`);
    }
  }

  private async describe({ operation, reason, live, troubles = [] }: Open): Promise<string> {
    const causes = causesOf(troubles);
    const withOutput = causes.flatMap(({ trouble: { pod, log } }) => (pod && log ? [pod] : []));
    await Promise.all(withOutput.map((pod) => learnSecretsOf(this.context, pod)));
    const ownWords = troubles.every(({ routine, log }) => routine && !log) && !mayQuote(reason, live?.status);
    const mask = await this.context.masker(operation.key, ownWords);
    const hooks = operation.hooksAfter ? `; it holds back ${firstFew(operation.hooksAfter)}` : "";
    return `${describeRef(operation.ref)}: ${mask([reason, ...causes.map(({ text }) => text)].join("; "))}${hooks}`;
  }
}
