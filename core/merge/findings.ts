import type { Json } from "../model/json";
import { formatPath, overlaps } from "../model/path";
import type { Path } from "../model/path";
import type { Author } from "../model/plan";
import type { CompiledRule } from "../rules/rules";
import type { Ownership } from "./ownership";

/** The versions of one value. */
export interface Versions {
  /** In the program. */
  readonly desired?: Json;
  /** In the program at the last up. */
  readonly last?: Json;
  /** What the server made of `last`. */
  readonly observed?: Json;
  readonly live?: Json;
}

export interface Position {
  readonly path: Path;
  readonly owners: Ownership;
  /** Inside a declared value that an apply replaces as a whole. */
  readonly inAtomicValue: boolean;
  /** Inside a list that counts as one field, where an addition is drift. */
  readonly inAtomicList: boolean;
}

/** What becomes of one value. */
export interface Merged {
  /** To remember as the program's. */
  readonly declared?: Json;
  /** To send in an apply. */
  readonly body?: Json;
  /** Expected in the cluster afterwards. The very `live` that came in, if nothing changes. */
  readonly after?: Json;
  /** Nothing in `after` was chosen by anyone. */
  readonly onlyDefaults?: boolean;
}

/** Why the value at a path changes. */
export interface Reason {
  readonly path: Path;
  readonly cause: "program" | "drift";
  readonly author?: Author;
  /** The live value is not what we wrote. */
  readonly foreign: boolean;
  readonly undeclared?: boolean;
  readonly removal?: boolean;
  /** It is about the order of a list, and not about its items. */
  readonly order?: boolean;
}

export interface Retained {
  readonly path: Path;
  readonly value?: Json;
  readonly author?: Author;
  /** Absent if it is undeclared and no rule covers it. */
  readonly rule?: CompiledRule;
}

/** What a merge learns along the way. */
export class Findings {
  readonly reasons: Reason[] = [];
  retained: Retained[] = [];
  /** What to remember as observed where the cluster's value is left standing, so that it never passes for ours. */
  readonly unobserved = new Map<string, Json | undefined>();
  readonly authors: Record<string, Author> = {};
  /** Server-side apply cannot bring about `after`. */
  needsPatch = false;

  constructor(private readonly earlierAuthors: Record<string, Author> = {}) {}

  authorsAt({ path, owners }: Position): Author[] {
    const others = owners.others();
    const earlier = owners.insideAtomic ? this.earlierAuthors[formatPath(path)] : undefined;
    return earlier ? [...others, earlier] : others;
  }

  managersAt(position: Position): string[] {
    return this.authorsAt(position).map(({ manager }) => manager ?? "");
  }

  change(position: Position, reason: Omit<Reason, "path" | "author">): void {
    // Positions shift when a list changes, so a reason inside one that has no keys is given for the list.
    const unkeyed = position.path.findIndex((step) => typeof step !== "string" && !step.key);
    const path = unkeyed < 0 ? position.path : position.path.slice(0, unkeyed);
    this.reasons.push({ ...reason, path, author: reason.foreign ? this.authorsAt(position)[0] : undefined });
  }

  /** An undeclared value has to make way for a declared one. */
  displace(position: Position, cause: Reason["cause"]): void {
    this.needsPatch = true;
    this.retained = this.retained.filter(
      ({ path }) => path.length < position.path.length || !overlaps(path, position.path),
    );
    this.change(position, { cause, foreign: true });
  }

  retain(position: Position, value: Json | undefined, rule?: CompiledRule): void {
    const authors = this.authorsAt(position);
    const author = authors.find(({ manager }) => rule?.writtenBy?.(manager ?? "")) ?? authors[0];
    this.retained.push({ path: position.path, value, rule, author });
    if (position.inAtomicValue && author) this.authors[formatPath(position.path)] = author;
  }

  leaveUnobserved(position: Position, instead: Json | undefined): void {
    this.unobserved.set(formatPath(position.path), instead);
  }
}
