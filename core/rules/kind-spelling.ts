// A rule's kind is matched as a manifest writes it. One written as kubectl takes it, such as `pvc`, would match nothing,
// and a `retain` rule would keep nothing.
import { kindSpelledAs } from "../kinds/spellings";
import type { Rule } from "../model/settings";

/** A warning for each kind in these rules that is unlikely to be a kind. */
export function misspeltKinds(rules: readonly Rule[] = []): string[] {
  const kinds = new Set(rules.flatMap(({ match }) => match?.kind ?? []));
  return [...kinds].flatMap((kind) => {
    const meant = kindSpelledAs(kind);
    if (meant ? meant === kind : !/^[a-z][\w.-]*$/.test(kind)) return [];
    const wayOut = meant ? `Write kind: ${meant}.` : "Write the kind as its manifest does, with its capitals.";
    return `A rule for kind: ${kind} applies only to objects whose kind is spelt exactly so. ${wayOut}`;
  });
}
