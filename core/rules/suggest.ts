import { escape } from "minimatch";
import type { Ref } from "../model/object";
import { formatPath, metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { Suggestion } from "../model/plan";
import { exactKeyPattern } from "./key-pattern";

const fieldRule = ({ kind, namespace, name }: Ref, path: Path) => ({
  match: { kind, namespace, name },
  fields: [formatPath(path)],
});

/** The narrowest setting that would ignore an undeclared value. */
export function suggest(ref: Ref, path: Path): Suggestion {
  const found = metadataKey(path);
  if (!found) return { rule: fieldRule(ref, path) };
  const pattern = exactKeyPattern(found.key);
  return found.type === "labels" ? { ignoreLabels: pattern } : { ignoreAnnotations: pattern };
}

/** The rule that would leave a declared value to whoever changes it, or only to this manager. */
export function suggestForDeclared(ref: Ref, path: Path, manager?: string): Suggestion {
  if (manager) return { rule: { ...fieldRule(ref, path), managers: [escape(manager)] } };
  const found = metadataKey(path);
  return { rule: found ? { [found.type]: [exactKeyPattern(found.key)] } : fieldRule(ref, path) };
}
