// A copy of a chart in which nothing is random and the clock stands still. Its output is never applied. Compared with
// the real one it shows what is generated, and compared with the last up's it shows whether that has new inputs.
import { isObject } from "../../model/json";
import type { Json } from "../../model/json";
import { RANDOM_MARK, SALTED_MARK } from "../../model/release";
import { isTemplate, writeChart } from "./chart";
import type { Chart } from "./chart";
import type { Template } from "./helm";

// `coalesce` takes any arguments and returns the first. Backticks need no escape inside a YAML string.
const RANDOM = `coalesce \`${RANDOM_MARK}\``;
const CERTIFICATE = `coalesce (dict \`Cert\` \`${RANDOM_MARK}\` \`Key\` \`${RANDOM_MARK}\`)`;

/** Each stand-in takes the same arguments as Helm's function, in a pipeline too. */
const STAND_INS = new Map([
  ["now", "(toDate `2006-01-02T15:04:05Z07:00` `2001-02-03T04:05:06Z`)"],
  ["uuidv4", `(${RANDOM})`],
  ["randInt", "add 1"],
  ["bcrypt", `printf \`${SALTED_MARK}%x\``],
  ["htpasswd", `printf \`%s:${SALTED_MARK}%x\``],
  ["encryptAES", `printf \`${SALTED_MARK}%x%x\``],
  ...["randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "shuffle", "genPrivateKey"].map(
    (name) => [name, RANDOM] as const,
  ),
  ...["genCA", "genSelfSignedCert", "genSignedCert"].flatMap((name) => [
    [name, CERTIFICATE] as const,
    [`${name}WithKey`, CERTIFICATE] as const,
  ]),
]);

const ACTION = /\{\{(?:(?!\{\{).)*?\}\}/gs;
const STRING_OR_FUNCTION = /"(?:[^"\\\n]|\\.)*"|`[^`]*`|(?<![\w.$])[a-z]\w*/g;

export function withStandIns(template: string): string {
  return template.replace(ACTION, (action) =>
    action.replace(STRING_OR_FUNCTION, (word) => STAND_INS.get(word) ?? word),
  );
}

const REVISION = /(?:\$\w*)?(?:\.\w+)*\.Release\.Revision\b/g;

/** `helm template` always says 1, and has no flag for it. */
export const atNextRevision = (template: string) =>
  withStandIns(template).replace(ACTION, (action) => action.replace(REVISION, "2"));

type Edit = (template: string) => string;

/** Values are templates too, for a chart that passes them to `tpl`. */
function inValues(value: Json | undefined, edit: Edit): Json {
  if (Array.isArray(value)) return value.map((item) => inValues(item, edit));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inValues(item, edit)]));
  return typeof value === "string" ? edit(value) : (value ?? null);
}

const MENTION = new RegExp(`\\b(${[...STAND_INS.keys()].join("|")})\\b`);
export const mayGenerate = (templates: string) => MENTION.test(templates);

/** The YAML keys whose value is always generated on their own line, from no variable and no other template. */
export function standaloneKeys(templates: string): Set<string> {
  const [alone, others] = [new Set<string>(), new Set<string>()];
  for (const [, key, action] of templates.matchAll(/(?<![\w./-])([\w./-]+)["']?: *["']?(\{\{.*?\}\})/g)) {
    if (!key || !action) continue;
    const isAlone = mayGenerate(action) && !/\b(include|template|tpl)\b|\$\w/.test(action);
    (isAlone ? alone : others).add(key);
  }
  return new Set([...alone].filter((key) => !others.has(key)));
}

/** The same request, for a copy of the chart with edited templates. */
export function forEditedCopy(request: Template, { files }: Chart, scratch: string, edit: Edit): Template {
  const edited = [...files].flatMap(([name, content]): [string, Buffer][] => {
    const text = isTemplate(name) ? content.toString("latin1") : "";
    const result = edit(text);
    return result === text ? [] : [[name, Buffer.from(result, "latin1")]];
  });
  const location = edited.length > 0 ? writeChart(new Map([...files, ...edited]), scratch) : request.location;
  return { ...request, location, values: inValues(request.values, edit) };
}
