import type { Secrecy } from "../model/expectation";
import type { Json } from "../model/json";
import type { Path } from "../model/path";
import { spellingsOf } from "../secrets/encodings";
import { lookOf } from "../secrets/parts";
import { mapLeaves, Redactor, SECRET } from "../secrets/redact";
import { maskQuoting } from "../secrets/secret-set";
import { maskUnrecorded, maskUnrecordedKeys } from "./unrecorded";
import type { Unrecorded } from "./unrecorded";

/**
 * Masks one object's diff: the positions that are known to be secret, and the values that may have been. The latter are
 * mostly plain, so they are kept out of the run's set of secrets.
 */
export class Mask {
  private readonly knownSecrets: Redactor;
  /** Absent if there is none, as nearly always. */
  private readonly unrecorded?: Unrecorded;
  private telling?: string[];

  constructor(private readonly secrecy: Secrecy) {
    const { type, paths, unrecorded } = secrecy;
    this.unrecorded = Object.keys(unrecorded).length > 0 ? unrecorded : undefined;
    this.knownSecrets = new Redactor(type, paths);
  }

  path(path: Path): Path {
    return this.knownSecrets.path(this.unrecorded ? maskUnrecordedKeys(this.unrecorded, path) : path);
  }

  /** It may also be a copy of one of the masked values. */
  liveValue(path: Path, value: Json | undefined): Json | undefined {
    const masked = this.newValue(path, value);
    // A Secret may have thousands of values, and each would be searched for all the others.
    if (masked === undefined || masked === SECRET) return masked;
    this.telling ??= this.values()
      .filter((text) => lookOf(text) !== "word")
      .flatMap(spellingsOf);
    const { telling } = this;
    if (telling.length === 0) return masked;
    const isCopy = (leaf: Json) => typeof leaf === "string" && telling.some((text) => leaf.includes(text));
    return mapLeaves(masked, path, (leaf) => (isCopy(leaf) ? SECRET : leaf));
  }

  /** A new image stays readable though it contains the old one. */
  newValue(path: Path, value: Json | undefined): Json | undefined {
    return this.knownSecrets.value(path, this.unrecorded ? maskUnrecorded(this.unrecorded, path, value) : value);
  }

  /** For a refusal of the server, which may quote what is live. */
  text(message: string): string {
    return maskQuoting(this.values(), message);
  }

  private values(): string[] {
    const { versions, unrecorded } = this.secrecy;
    const known = versions.flatMap((version) => this.knownSecrets.secretsIn(version).values);
    return [
      ...known,
      ...Object.values(unrecorded).flatMap((value) => (typeof value === "boolean" ? [] : `${value as string}`)),
    ];
  }
}
