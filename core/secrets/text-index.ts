// Finds any of many texts in another, in time that grows with that text and not with their number.

/** Where something was found: from `start` up to `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** No shorter text can be indexed. */
export const PREFIX = 4;

const TABLE_SIZE = 2 ** 20;

function slotAt(text: string, start: number): number {
  let hash = 0;
  for (let i = start; i < start + PREFIX; i++) hash = (hash * 131 + text.charCodeAt(i)) % TABLE_SIZE;
  return hash;
}

/** Texts, each with a note. */
export class TextIndex<Note> {
  private readonly notes = new Map<string, Note>();
  /** The lengths of the texts, by a hash of how they begin. */
  private readonly lengths = new Map<number, number[]>();
  /** Which hashes there are. It rules out nearly every position, much faster than the map would. */
  private used?: Uint8Array;

  get(text: string): Note | undefined {
    return this.notes.get(text);
  }

  set(text: string, note: Note): void {
    if (text.length < PREFIX) return;
    this.notes.set(text, note);
    const slot = slotAt(text, 0);
    const lengths = this.lengths.get(slot) ?? [];
    if (!lengths.includes(text.length)) lengths.push(text.length);
    this.lengths.set(slot, lengths);
    (this.used ??= new Uint8Array(TABLE_SIZE))[slot] = 1;
  }

  /** Every occurrence, also those that overlap. */
  findIn(text: string): (Span & { readonly note: Note })[] {
    const found = [];
    for (let start = 0; this.used && start + PREFIX <= text.length; start++) {
      const slot = slotAt(text, start);
      if (!this.used[slot]) continue;
      for (const length of this.lengths.get(slot) ?? []) {
        const note = start + length <= text.length ? this.notes.get(text.slice(start, start + length)) : undefined;
        if (note !== undefined) found.push({ start, end: start + length, note });
      }
    }
    return found;
  }
}

/** In order, with those that overlap or touch made one. */
export function joinSpans(spans: readonly Span[]): Span[] {
  const joined: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start <= last.end) joined[joined.length - 1] = { start: last.start, end: Math.max(last.end, end) };
    else joined.push({ start, end });
  }
  return joined;
}

export function replaceSpans(text: string, spans: readonly Span[], replacement: string): string {
  let [result, position] = ["", 0];
  for (const { start, end } of joinSpans(spans)) {
    result += text.slice(position, start) + replacement;
    position = end;
  }
  return result + text.slice(position);
}
