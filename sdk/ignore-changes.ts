import { UserError } from "../core/model";
import type { Rule } from "../core/model";
import { parseFieldPattern } from "../core/rules";

/**
 * Pulumi's `ignoreChanges` cannot see into our inputs and would silently do nothing, so its paths become create-only
 * rules. `prefix` is what leads from the resource's args to an object.
 */
export function ignoreChangesRules(paths: readonly string[], prefix: string): Rule[] {
  return paths.map((path) => {
    const unmappable = (reason: string) => new UserError(`ignoreChanges: "${path}" ${reason}`);
    const inside = path === "*" || path === prefix ? "*" : path.slice(prefix.length).replace(/^\./, "");
    if (path !== "*" && prefix && !(path.startsWith(prefix) && /^($|[.[])/.test(path.slice(prefix.length)))) {
      throw unmappable(
        `cannot be applied. Start the path with "${prefix}.", or use a rule with match, fields and createOnly: true.`,
      );
    }
    if (/^(apiVersion|kind|metadata\.name(space)?)$/.test(inside)) {
      throw unmappable(
        "is part of the object's identity, which cannot be ignored. Write the value that it should keep.",
      );
    }
    try {
      parseFieldPattern(inside);
    } catch (error) {
      throw unmappable(`${(error as Error).message}.`);
    }
    return { fields: [inside], createOnly: true };
  });
}
