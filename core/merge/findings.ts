import type { Json } from "../model/json";
import { overlaps } from "../model/path";
import type { Path } from "../model/path";
import type { Author } from "../model/plan";
import type { CompiledRule } from "../rules/rules";
import type { Position } from "./position";
import { formerAddress, recordAddress } from "./record-address";

/** Why the value at a path changes. */
export interface Reason {
  readonly path: Path;
  readonly cause: "program" | "drift";
  readonly author?: Author;
  /** The live value is not what we wrote. */
  readonly foreign: boolean;
  /** It is removed, and the program never declared it. */
  readonly undeclared?: boolean;
  /** It is removed because the program no longer declares it. */
  readonly dropped?: boolean;
  /** It is about the order of a list, and not about its items. */
  readonly order?: boolean;
  /** A user's rule that would leave it alone if the program did not declare it. */
  readonly notIgnoredBy?: CompiledRule;
}

/** A live value that is left as it is. */
export interface Retained {
  readonly path: Path;
  readonly value?: Json;
  readonly author?: Author;
  /** Absent if no rule covers it, so that it is reported. */
  readonly rule?: CompiledRule;
}

/** What a merge learns along the way. */
export class Findings {
  readonly reasons: Reason[] = [];
  retained: Retained[] = [];
  /** By address: what to record as observed where someone else's value stays, so that it never passes for ours. */
  readonly unobserved = new Map<string, Json | undefined>();
  /** By address: who wrote the values that our write takes over along with the atomic value around them. */
  readonly authors: Record<string, Author> = {};
  readonly notes: string[] = [];
  /** Server-side apply cannot bring about `after`. */
  needsPatch = false;

  constructor(private readonly earlierAuthors?: Record<string, Author>) {}

  authorsAt({ path, owners }: Position): Author[] {
    const others = owners.others();
    const earlier = owners.insideAtomic ? this.earlierAuthors?.[formerAddress(path)] : undefined;
    return earlier ? [...others, earlier] : others;
  }

  managersAt(position: Position): string[] {
    return this.authorsAt(position).map(({ manager }) => manager ?? "");
  }

  change(position: Position, reason: Omit<Reason, "path" | "author">): void {
    const author = reason.foreign ? this.authorsAt(position)[0] : undefined;
    this.reasons.push({ ...reason, path: position.path, author });
  }

  /** An undeclared value has to make way for a declared one. */
  displace(position: Position, cause: Reason["cause"]): void {
    this.needsPatch = true;
    this.forgetRetained(position);
    this.change(position, { cause, foreign: true });
  }

  /** For a value that is removed after all, with everything in it. */
  forgetRetained({ path: removed }: Position): void {
    this.retained = this.retained.filter(({ path }) => path.length < removed.length || !overlaps(path, removed));
  }

  retain(position: Position, value: Json | undefined, rule?: CompiledRule): void {
    const authors = this.authorsAt(position);
    const author = authors.find(({ manager }) => rule?.writtenBy?.(manager ?? "")) ?? authors[0];
    this.retained.push({ path: position.path, value, rule, author });
    if (position.inAtomicValue && author) this.authors[recordAddress(position.path)] = author;
  }

  leaveUnobserved(position: Position, instead: Json | undefined): void {
    this.unobserved.set(recordAddress(position.path), instead);
  }
}
