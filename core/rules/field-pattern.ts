import { UserError } from "../model/errors";
import { dig, isContainer } from "../model/json";
import type { Path, Step } from "../model/path";

export interface PatternStep {
  readonly test: (step: Step) => boolean;
  /** The field's name, or the item's in `[name=app]`, with its place in the pattern's text. */
  readonly word?: { readonly text: string; readonly at: number; readonly ofItem: boolean };
}

export type FieldPattern = readonly PatternStep[];

/** `*` matches any text, slashes and dots too. Greedy with no backtracking. */
export function glob(pattern: string): (text: string) => boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return (text) => text === pattern;
  return (text) => {
    if (!text.startsWith(first)) return false;
    let position = first.length;
    for (const part of parts) {
      const found = text.indexOf(part, position);
      if (found < 0) return false;
      position = found + part.length;
    }
    return text.length - last.length >= position && text.endsWith(last);
  };
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'`;
const CONDITION = String.raw`\s*([\w.#-]+)\s*=\s*(${QUOTED}|[^,\]"'\s]+)\s*`;
const NAME = /[^.[\]\s"'=]+/y;
const BRACKET = new RegExp(String.raw`\[(?:(${QUOTED})|(\d+|\*)|(${CONDITION}(?:,${CONDITION})*))\]`, "y");

function unquote(text: string): string {
  if (text.startsWith('"')) return JSON.parse(text) as string;
  return text.startsWith("'") ? text.slice(1, -1) : text;
}

function nameStep(name: string, at: number): PatternStep {
  if (name === "*") return { test: () => true };
  const test = glob(name);
  return { test: (step) => typeof step === "string" && test(step), word: { text: name, at, ofItem: false } };
}

function itemStep(conditions: string, at: number): PatternStep {
  const tests = [...conditions.matchAll(new RegExp(CONDITION, "g"))].map(([, name = "", value = ""]) => {
    const [test, keys] = [glob(unquote(value)), name.split(".")];
    return (step: Step) => {
      const actual = typeof step === "string" ? undefined : (step.key?.[name] ?? dig(step.item, ...keys));
      return actual !== undefined && !isContainer(actual) && test(String(actual));
    };
  });
  const name = /^name=([\w.*-]+)$/.exec(conditions)?.[1];
  return {
    test: (step) => tests.every((test) => test(step)),
    word: name === undefined ? undefined : { text: name, at: at + "name=".length, ofItem: true },
  };
}

function bracketStep([, quoted, index, conditions]: RegExpExecArray, at: number): PatternStep {
  if (quoted !== undefined) return nameStep(unquote(quoted), at + 2);
  if (conditions !== undefined) return itemStep(conditions, at + 1);
  return { test: (step) => index === "*" || (typeof step !== "string" && step.index === Number(index)) };
}

/** Parses `a.b["c.d"].list[name=x*].items[0].*` */
export function parseFieldPattern(source: string): FieldPattern {
  const steps: PatternStep[] = [];
  const invalid = (reason: string) =>
    new UserError(
      `is not a field path (${reason}). Write it like spec.template.spec.containers[name=app].image or metadata.annotations["a.b/c"]`,
    );
  // Left alone, the dots in this key would be read as more steps, and the rule would never match.
  if (/(^|\.)metadata\.(annotations|labels)\.[^.[]+\./.test(source)) throw invalid("a key with dots needs quotes");
  for (let position = 0; position < source.length || steps.length === 0;) {
    const bracket = source[position] === "[";
    const syntax = bracket ? BRACKET : NAME;
    const separated = bracket || steps.length === 0 || source[position++] === ".";
    syntax.lastIndex = position;
    const match = separated ? syntax.exec(source) : null;
    if (!match) throw invalid(`unexpected text at character ${position + 1}`);
    try {
      steps.push(bracket ? bracketStep(match, position) : nameStep(match[0], position));
    } catch {
      throw invalid(`a bad escape near character ${position + 1}`);
    }
    position = syntax.lastIndex;
  }
  return steps;
}

/** A pattern covers the field it names and everything under it. */
export function covers(pattern: FieldPattern, path: Path): boolean {
  return pattern.every(({ test }, i) => path[i] !== undefined && test(path[i]));
}

/** Whether it would for some items of the lists in the path. */
export function mayCover(pattern: FieldPattern, path: Path): boolean {
  return pattern.length <= path.length && pattern.every(({ test }, i) => typeof path[i] !== "string" || test(path[i]));
}
