import type { Ref } from "../model/object";
import { formatPath, metadataKey } from "../model/path";
import type { Path } from "../model/path";
import type { Suggestion } from "../model/plan";
import { exactKeyPattern } from "./key-pattern";

/** The narrowest setting that would ignore an undeclared value. */
export function suggest({ kind, namespace, name }: Ref, path: Path): Suggestion {
  const found = metadataKey(path);
  if (!found) return { rule: { match: { kind, namespace, name }, fields: [formatPath(path)] } };
  const pattern = exactKeyPattern(found.key);
  return found.type === "labels" ? { ignoreLabels: pattern } : { ignoreAnnotations: pattern };
}
