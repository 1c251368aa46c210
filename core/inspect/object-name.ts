// An object as a person names it to kubectl: `deploy/web`, `deployments.apps/web`, or only `web`.
import { kindSpelledAs } from "../kinds/spellings";
import type { Resource } from "../kube/discovery";
import { UserError } from "../model/errors";
import { groupOf } from "../model/object";
import type { Ref, Type } from "../model/object";
import { isCloseTo, nearest } from "../rules/typos";

export interface ObjectName {
  readonly kind?: string;
  readonly name: string;
  readonly namespace?: string;
}

export function parseObjectName(text: string, namespace?: string): ObjectName {
  const [first = "", name, ...rest] = text.split("/");
  if (first === "" || name === "" || rest.length > 0) {
    throw new UserError(`${JSON.stringify(text)} is not an object. Write it like Deployment/web or deploy/web.`);
  }
  return name === undefined ? { name: first, namespace } : { kind: first, name, namespace };
}

/** With `served`, a custom kind's plural and short names count too. */
export function isKindOf(spelling: string | undefined, { apiVersion, kind }: Type, served?: Resource): boolean {
  if (spelling === undefined) return true;
  const [word = "", ...qualifier] = spelling.toLowerCase().split(".");
  const group = qualifier.filter((part, index) => index > 0 || !/^v\d/.test(part)).join(".");
  const words = [kind.toLowerCase(), served?.plural, ...(served?.shortNames ?? [])];
  return (
    `${groupOf(apiVersion)}.`.startsWith(group && `${group}.`) && (words.includes(word) || kindSpelledAs(word) === kind)
  );
}

const MAX_OFFERED = 3;

/** `where` completes "There is no Deployment/web…". `wayOut` is for when nothing resembles it. */
export function notFound(wanted: ObjectName, refs: readonly Ref[], where: string, wayOut: string): UserError {
  const mayBeKind = (ref: Ref) => isKindOf(wanted.kind, ref) || isCloseTo(wanted.kind ?? "", ref.kind);
  const similarAmong = (some: readonly Ref[]) => {
    const names = some.map(({ name }) => name);
    return [wanted.name, ...nearest(wanted.name, names)].flatMap((name) => some.filter((ref) => ref.name === name));
  };
  const ofKind = similarAmong(refs.filter(mayBeKind));
  const offers = (ofKind.length > 0 ? ofKind : similarAmong(refs))
    .slice(0, MAX_OFFERED)
    .map(({ kind, name, namespace }) => `${kind}/${name}${namespace ? ` -n ${namespace}` : ""}`);
  const asked = wanted.kind ? `${wanted.kind}/${wanted.name}` : wanted.name;
  return new UserError(
    `There is no ${asked} ${where}. ${offers.length > 0 ? `Did you mean ${offers.join(" or ")}?` : wayOut}`,
  );
}
