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
import { spellingsOf } from "./encodings";
import { Finder, isTrivial } from "./finder";
import { lookOf } from "./parts";
import { Redactor, SECRET } from "./redact";
import { replaceSpans } from "./text-index";
import type { Span } from "./text-index";

/** One version of an object. */
interface Holder {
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

type Remembered = Pick<State, "records" | "patch" | "releases" | "formerSecrets">;

interface SecretText {
  readonly text: string;
  readonly key?: string;
  /** It may be secret only for where it stood. */
  readonly incidental?: boolean;
}

/** Such as a pod's ServiceAccount token, which is in no Secret. */
const JSON_WEB_TOKEN = /eyJ[\w-]+\.[\w-]+\.[\w-]+/g;

const EVERY_FIELD = "";

const addTo = (sets: Map<string, Set<string>>, key: string, item: string) =>
  sets.set(key, (sets.get(key) ?? new Set<string>()).add(item));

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

export class SecretSet {
  private readonly finder = new Finder();
  /** By object, its secrets that are too short or too common to look for in text about others. */
  private readonly ownOnly = new Map<string, Set<string>>();
  /** By object, the secrets that it once had, and the top-level fields in which it has any. */
  private readonly former = new Map<string, Set<string>>();
  private readonly fields = new Map<string, Set<string>>();
  /** The keys of the objects that the stack declares, and the field managers of its Patches. */
  private readonly writers = new Set<string>();
  private sawHolder = false;
  private sawText = false;
  // A run that shows nothing needs no index, so these wait until something is looked for.
  private readonly unread: Holder[] = [];
  private readonly unreadTexts: SecretText[] = [];

  /** Learns texts that are secret. `key` is the object that they belong to, if any. */
  add(texts: Iterable<string>, key?: string): void {
    for (const text of texts) this.note({ text, key });
  }

  /** Learns the secret values of an object, whether it is live, recorded or declared. */
  learnObject(holder: Holder): void {
    const { ref, paths = [], patch } = holder;
    this.writers.add(patch ?? keyOf(ref));
    for (const [name] of paths) addTo(this.fields, keyOf(ref), typeof name === "string" ? name : EVERY_FIELD);
    this.finder.names.add(() => [`${ref.namespace}/${ref.name}`]);
    if (paths.length === 0 && !isSecretKind(ref)) return;
    this.unread.push(holder);
    this.sawHolder = true;
  }

  /** For an object as the program has it now, whose other values are thus known to be plain. */
  learnDeclared(holder: Holder): void {
    const { ref, document, paths = [] } = holder;
    this.learnObject(holder);
    const hasNone = paths.length === 0 && !isSecretKind(ref);
    this.finder.plain.add(() => textsIn(hasNone ? document : new Redactor(ref, paths).value([], document)));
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
      for (const text of values) this.note({ text, key, incidental: true });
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
    return !this.sawHolder && !this.sawText;
  }

  /** For our own words. Text from the cluster needs `maskQuoted`. */
  mask(text: string): string {
    return replaceSpans(text, this.find.inOwnWords(text), SECRET);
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
    return !this.isEmpty && this.find.inOwnWords(textsIn(value).join("\0")).length > 0;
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

  /** For a value that was read from the object with this key. */
  isInLiveValue(text: string, key = ""): boolean {
    return this.former.get(key)?.has(text) === true || (!this.isEmpty && this.find.inLiveValue(text).length > 0);
  }

  /** For the cluster's errors, events and logs. The secrets of the object with this key are masked however short they are. */
  maskQuoted(text: string, key?: string): string {
    const { find } = this;
    const own = [...(this.ownOnly.get(key ?? "") ?? [])];
    const maskPiece = (piece: string) => {
      const spans = [
        ...find.inQuote(piece),
        ...spansOf(piece, JSON_WEB_TOKEN),
        ...own.filter((value) => piece.includes(value)).flatMap((value) => spansOf(piece, asWord(value))),
      ];
      return replaceSpans(piece, spans, SECRET);
    };
    // The text may have been masked before, and "secret" may be someone's password.
    return text.split(SECRET).map(maskPiece).join(SECRET);
  }

  /** The finder, with all that has been learnt so far. */
  private get find(): Finder {
    for (const { ref, document, paths = [] } of this.unread.splice(0)) {
      const key = keyOf(ref);
      const { values, incidental, keys } = new Redactor(ref, paths).secretsIn(document);
      for (const text of values) this.read({ text, key, incidental: incidental.has(text) });
      for (const text of keys) if (lookOf(text) !== "word") this.read({ text, key, incidental: true });
      for (const text of keys.flatMap(spellingsOf)) if (text) addTo(this.ownOnly, key, text);
    }
    for (const secret of this.unreadTexts.splice(0)) this.read(secret);
    return this.finder;
  }

  private read({ text, key, incidental = false }: SecretText): void {
    if (!text.trim() || text === UNKNOWN || text === SECRET) return;
    if (!isTrivial(text)) this.finder.add(text, { incidental });
    else if (key !== undefined) for (const spelling of spellingsOf(text)) addTo(this.ownOnly, key, spelling);
  }

  private note(secret: SecretText): void {
    this.unreadTexts.push(secret);
    this.sawText = true;
  }
}

/** Takes these values out of a message at once, where it is made. The run's set may not know them. */
export function maskQuoting(values: readonly string[], message: string): string {
  const secrets = new SecretSet();
  secrets.add(values, "");
  return secrets.maskQuoted(message, "");
}
