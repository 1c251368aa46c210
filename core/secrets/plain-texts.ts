// What a stack says in plain. Masking such a text elsewhere would hide nothing, and make plans hard to read.

export class PlainTexts {
  private readonly batches: string[] = [];
  private waiting: (() => Iterable<string>)[] = [];
  /** For each text that was asked about: true, or how many batches do not have it. */
  private readonly answers = new Map<string, true | number>();

  /** Most runs never ask, so `texts` is called only when one does. */
  add(texts: () => Iterable<string>): void {
    this.waiting.push(texts);
  }

  /** Whether it is one of the texts, or inside one. */
  has(text: string): boolean {
    if (this.waiting.length > 0) {
      this.batches.push([...new Set(this.waiting.flatMap((texts) => [...texts()]))].join("\0"));
      this.waiting = [];
    }
    const answer = this.answers.get(text) ?? 0;
    const found = answer === true || this.batches.slice(answer).some((batch) => batch.includes(text));
    this.answers.set(text, found || this.batches.length);
    return found;
  }
}
