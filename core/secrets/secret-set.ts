// The secrets of one run. It learns them wherever they are loaded, and has the last word on all that is shown or stored.
import { isSecretKind } from "../kinds/kinds";
import { isContainer, isObject, UNKNOWN, walk } from "../model/json";
import type { Json } from "../model/json";
import { leavesOf } from "../model/leaves";
import { keyOf, refOf } from "../model/object";
import type { KubeDocument, Ref } from "../model/object";
import type { SecretPath } from "../model/path";
import { writtenBy } from "../model/state";
import type { Applied, State } from "../model/state";
import { encodedIn, spellingsOf } from "./encodings";
import { contentsOf, lookOf, Runs, tokensOf } from "./parts";
import type { Look } from "./parts";
import { PlainTexts } from "./plain-texts";
import { Redactor, SECRET } from "./redact";
import { PREFIX, replaceSpans, TextIndex } from "./text-index";
import type { Span } from "./text-index";

/** One version of an object. */
export interface Holder {
  readonly ref: Ref;
  readonly document: Json | undefined;
  /** Where it is secret. A Secret's data always is. */
  readonly paths?: readonly SecretPath[];
  /** For the fields that a Patch sets: its field manager. */
  readonly patch?: string;
}

interface Planned {
  readonly ref: Ref;
  readonly normalized: { readonly manifest: Json; readonly secrets: readonly SecretPath[] };
  readonly record?: { readonly applied: Applied };
}

export type Remembered = Pick<State, "records" | "patch" | "releases" | "formerSecrets">;

interface SecretText {
  readonly text: string;
  readonly key?: string;
  /** It may be secret only for where it stood. */
  readonly incidental?: boolean;
}

/** A text to look for: a secret value, or only a part of one. */
interface Wanted {
  readonly look: Look;
  readonly whole: boolean;
}

/** A shorter secret is too likely to be part of an innocent word, or to be someone's own value. */
const SHORTEST_SUBSTRING = 6;

/** Such as a pod's ServiceAccount token, which is in no Secret. */
const JSON_WEB_TOKEN = /eyJ[\w-]+\.[\w-]+\.[\w-]+/g;

const KEYWORD = /^(true|false|null)$/i;

const EVERY_FIELD = "";

const addTo = (sets: Map<string, Set<string>>, key: string, item: string) =>
  sets.set(key, (sets.get(key) ?? new Set<string>()).add(item));

const WORD_CHARACTER = /[\p{L}\p{N}_+]/u;

const standsAlone = (text: string, { start, end }: Span) =>
  !WORD_CHARACTER.test(text.charAt(start - 1)) && !WORD_CHARACTER.test(text.charAt(end));

/** The rest of a word would tell how the secret goes on. */
function toWholeWords(text: string, { start, end }: Span): Span {
  const joins = (before: number) =>
    WORD_CHARACTER.test(text.charAt(before)) && WORD_CHARACTER.test(text.charAt(before + 1));
  while (joins(start - 1)) start--;
  while (joins(end - 1)) end++;
  return { start, end };
}

const spansOf = (text: string, pattern: RegExp): Span[] =>
  [...text.matchAll(pattern)].map(({ 0: match, index }) => ({ start: index, end: index + match.length }));

/** A short value counts only as a word of its own, and not as a piece of a path, a name or a number. */
const asWord = (value: string) => new RegExp(`(?<![\\w.[-])${value.replace(/[^\w]/g, "\\$&")}(?![\\w\\]-])`, "g");

function textsIn(document: Json | undefined): string[] {
  const texts: string[] = [];
  walk(document, (value) => {
    if (isObject(value)) for (const key of Object.keys(value)) texts.push(key);
    else if (!isContainer(value)) texts.push(`${value}`);
  });
  return texts;
}

/**
 * How much is masked depends on who wrote the text, so that a secret such as "admin" does not spoil every plan:
 *
 * - `mask`, for our own words and the program's values, takes what cannot be there by chance.
 * - `isInLiveValue`, for what others wrote into an object, adds ordinary words and encodings.
 * - `maskQuoted`, for the cluster's errors, events and logs, adds short values and any part of a secret.
 */
export class SecretSet {
  /** With whether each is incidental. */
  private readonly values = new Map<string, boolean>();
  private readonly wanted = new TextIndex<Wanted>();
  private readonly runs = new Runs();
  /** By object, its secrets that are too short or too common to look for in text about others. */
  private readonly ownOnly = new Map<string, Set<string>>();
  /** By object, the secrets that it once had, and the top-level fields in which it has any. */
  private readonly former = new Map<string, Set<string>>();
  private readonly fields = new Map<string, Set<string>>();
  /** The keys of the objects that the stack declares, and the field managers of its Patches. */
  private readonly writers = new Set<string>();
  private readonly names = new PlainTexts();
  private readonly plain = new PlainTexts();
  private sawHolder = false;
  // A run that shows nothing needs no index, so each is brought up to date when it is used.
  private readonly unread: Holder[] = [];
  private readonly unreadTexts: SecretText[] = [];
  private readonly withoutRuns: string[] = [];

  /** Learns texts that are secret. `key` is the object that they belong to, if any. */
  add(texts: Iterable<string>, key?: string): void {
    for (const text of texts) this.unreadTexts.push({ text, key });
  }

  /** Learns the secret values of an object, whether it is live, recorded or declared. */
  learnObject(holder: Holder): void {
    const { ref, paths = [], patch } = holder;
    this.writers.add(patch ?? keyOf(ref));
    for (const [name] of paths) addTo(this.fields, keyOf(ref), typeof name === "string" ? name : EVERY_FIELD);
    this.names.add(() => [`${ref.namespace}/${ref.name}`]);
    if (paths.length === 0 && !isSecretKind(ref)) return;
    this.unread.push(holder);
    this.sawHolder = true;
  }

  /** For an object as the program has it now, whose other values are thus known to be plain. */
  learnDeclared(holder: Holder): void {
    const { ref, document, paths = [] } = holder;
    this.learnObject(holder);
    const hasNone = paths.length === 0 && !isSecretKind(ref);
    this.plain.add(() => textsIn(hasNone ? document : new Redactor(ref, paths).value([], document)));
  }

  /** An object that is being planned, or with `live` what the cluster has of it. */
  learnTarget({ ref, normalized, record }: Planned, live?: Json): void {
    if (live)
      this.learnObject({ ref, document: live, paths: [...normalized.secrets, ...(record?.applied.secrets ?? [])] });
    else this.learnDeclared({ ref, document: normalized.manifest, paths: normalized.secrets });
  }

  /** `outdated` says that the program declares the resource anew, so what was plain in it may be secret now. */
  learnState(state: Remembered, { outdated = false } = {}): void {
    for (const { ref, applied } of writtenBy(state)) {
      const holder = { ref, document: applied.declared, paths: applied.secrets, patch: state.patch?.manager };
      if (outdated) this.learnObject(holder);
      else this.learnDeclared(holder);
    }
    for (const [key, values] of Object.entries(state.formerSecrets ?? {})) {
      for (const value of values) addTo(this.former, key, value);
      for (const text of values) this.unreadTexts.push({ text, key, incidental: true });
    }
    for (const { secretTexts = [] } of state.releases ?? []) this.add(secretTexts);
  }

  /** Objects that are not the stack's, of which only Secrets are known to hold any. */
  learnLive(objects: readonly KubeDocument[]): void {
    for (const object of objects) this.learnObject({ ref: refOf(object), document: object });
  }

  /** Whether any object has a secret, which a pod could thus be given. The kubeconfig's credentials do not count. */
  get isInCluster(): boolean {
    return this.sawHolder;
  }

  get isEmpty(): boolean {
    return this.unread.length + this.unreadTexts.length + this.values.size + this.ownOnly.size === 0;
  }

  mask(text: string): string {
    return replaceSpans(text, this.unmistakableIn(text), SECRET);
  }

  /** `mask` for each string and key of a report. */
  maskData<T>(data: T): T {
    if (this.isEmpty) return data;
    if (typeof data === "string") return this.mask(data) as T;
    if (Array.isArray(data)) return data.map((item: unknown) => this.maskData(item)) as T;
    if (!isObject(data)) return data;
    return Object.fromEntries(Object.entries(data).map(([key, item]) => [this.mask(key), this.maskData(item)])) as T;
  }

  /** Whether `mask` would find anything in it. */
  isIn(value: Json | undefined): boolean {
    return !this.isEmpty && this.unmistakableIn(textsIn(value).join("\0")).length > 0;
  }

  /** For a top-level field of a live object. */
  isInField(ref: Ref, name: string, value: Json | undefined): boolean {
    const [fields, former] = [this.fields.get(keyOf(ref)), this.former.get(keyOf(ref))];
    if (fields?.has(name) || fields?.has(EVERY_FIELD)) return true;
    // The cluster's own numbers and words would match a short one by chance.
    const canHoldFormer = former && name !== "status" && name !== "metadata";
    return this.isIn(value) || (!!canHoldFormer && leavesOf(value).some((leaf) => former.has(leaf.value as string)));
  }

  /** Whether some resource of the stack is known to declare it. */
  knowsOwnerOf(ref: Ref): boolean {
    return this.writers.has(keyOf(ref));
  }

  knowsPatch(manager: string): boolean {
    return this.writers.has(manager);
  }

  /** `key` is the object that has this value. */
  isInLiveValue(text: string, key = ""): boolean {
    if (this.isEmpty) return false;
    if (this.former.get(key)?.has(text)) return true;
    const isTelling = (found: string, { whole, look }: Wanted) =>
      found.length >= SHORTEST_SUBSTRING && (whole || look !== "word" || found === text) && !this.isPlain(found);
    const find = (within: string) => [
      ...this.unmistakableIn(within),
      ...this.wanted
        .findIn(within)
        .filter((span) => standsAlone(within, span) && isTelling(within.slice(span.start, span.end), span.note)),
    ];
    return find(text).length > 0 || this.encoded(text, find).length > 0;
  }

  /** `key` is the object that the text is about. Its own secrets are masked however short they are. */
  maskQuoted(text: string, key?: string): string {
    this.catchUp();
    for (const value of this.withoutRuns.splice(0)) for (const content of contentsOf(value)) this.runs.add(content);
    const own = [...(this.ownOnly.get(key ?? "") ?? [])];
    const maskPiece = (piece: string) => {
      const spans = [
        ...this.anyPartIn(piece),
        ...this.encoded(piece, (reading) => this.anyPartIn(reading, SHORTEST_SUBSTRING - 1)),
        ...spansOf(piece, JSON_WEB_TOKEN),
        ...own.filter((value) => piece.includes(value)).flatMap((value) => spansOf(piece, asWord(value))),
      ];
      return replaceSpans(piece, spans, SECRET);
    };
    // The text may have been masked before, and "secret" may be someone's password.
    return text.split(SECRET).map(maskPiece).join(SECRET);
  }

  private isPlain(text: string): boolean {
    return this.names.has(text) || this.plain.has(text);
  }

  private unmistakableIn(text: string): Span[] {
    this.catchUp();
    return this.wanted.findIn(text).filter((span) => {
      const [found, { look, whole }] = [text.slice(span.start, span.end), span.note];
      if (look === "random") return whole ? !this.names.has(found) : !this.isPlain(found);
      return look === "phrase" && whole && standsAlone(text, span) && !this.isPlain(found);
    });
  }

  private anyPartIn(text: string, shortest = PREFIX): Span[] {
    const listed = this.wanted.findIn(text).filter((span) => {
      const [found, { look, whole }] = [text.slice(span.start, span.end), span.note];
      if (found.length < shortest) return false;
      if (!whole) return standsAlone(text, span) && !this.isPlain(found);
      const isName = look !== "random" && this.names.has(found);
      return !isName && (found.length >= SHORTEST_SUBSTRING || standsAlone(text, span));
    });
    const isTelling = ({ start, end }: Span) => !this.isPlain(text.slice(start, end).replace(/^\W+|\W+$/g, ""));
    const runs = this.runs.findIn(text).filter(isTelling);
    return [...listed, ...runs.map((span) => toWholeWords(text, span))];
  }

  /** The stretches in which `find` has something once they are decoded, once or twice. */
  private encoded(text: string, find: (reading: string) => Span[], depth = 2): Span[] {
    const hasSecret = (reading: string) =>
      find(reading).length > 0 || (depth > 1 && this.encoded(reading, find, depth - 1).length > 0);
    return this.isEmpty ? [] : encodedIn(text).filter(({ readings }) => readings.some(hasSecret));
  }

  private catchUp(): void {
    for (const { ref, document, paths = [] } of this.unread.splice(0)) {
      const key = keyOf(ref);
      const { values, incidental, keys } = new Redactor(ref, paths).secretsIn(document);
      for (const text of values) this.read({ text, key, incidental: incidental.has(text) });
      for (const text of keys) if (lookOf(text) !== "word") this.read({ text, key, incidental: true });
      for (const text of keys.flatMap(spellingsOf)) if (text) addTo(this.ownOnly, key, text);
    }
    for (const secret of this.unreadTexts.splice(0)) this.read(secret);
  }

  private read({ text, key, incidental = false }: SecretText): void {
    if (!text.trim() || text === UNKNOWN || text === SECRET) return;
    if (text.trim().length >= PREFIX && !KEYWORD.test(text)) this.index(text, incidental);
    else if (key !== undefined) for (const spelling of spellingsOf(text)) addTo(this.ownOnly, key, spelling);
  }

  private index(value: string, incidental: boolean): void {
    const wasIncidental = this.values.get(value);
    if (wasIncidental === false || wasIncidental === incidental) return;
    this.values.set(value, incidental);
    this.withoutRuns.push(value);
    // An image inside a secret manifest may look random, and is no secret where the program has it in plain.
    const own = lookOf(value.trim());
    const look = incidental && own === "random" ? "phrase" : own;
    for (const spelling of spellingsOf(value)) this.wanted.set(spelling, { look, whole: true });
    // A file has too many ordinary words for each to be taken for a password.
    const isFile = value.trim().includes("\n");
    const passwordLines = isFile ? (value.match(/^.*(pass|secret|token|key|:\/\/).*/gim) ?? []).join("\n") : value;
    for (const token of new Set(contentsOf(value).flatMap(tokensOf))) {
      if (this.wanted.get(token) || KEYWORD.test(token)) continue;
      const part = { look: lookOf(token), whole: false };
      if (part.look !== "word" || passwordLines.includes(token)) this.wanted.set(token, part);
    }
  }
}

/** Takes these values out of a message at once, where it is made. The run's set may not know them. */
export function maskQuoting(values: readonly string[], message: string): string {
  const secrets = new SecretSet();
  secrets.add(values, "");
  return secrets.maskQuoted(message, "");
}
