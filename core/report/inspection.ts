// The words that `explain`, `rules` and `history` share.
import { dump } from "js-yaml";
import type { Denied, RuleOrigin } from "../model/inspection";
import { SECRET } from "../secrets/redact";
import { line } from "./line";
import type { Line } from "./line";
import { listed } from "./words";

/** `kubesteady:rules[0] in Pulumi.dev.yaml` */
export function describeOrigin(origin: RuleOrigin): string {
  if ("builtin" in origin) return `the built-in rule "${origin.builtin}"`;
  const { setting, index, file = "stack config", resources } = origin;
  if (!resources) return `kubesteady:${setting}[${index}] in ${file}`;
  return `${setting}[${index}] of the resource${resources.length > 1 ? "s" : ""} ${listed(resources, 3)}`;
}

/** The same, with what is written there. */
export function describeRule(origin: RuleOrigin): string {
  if ("builtin" in origin) return describeOrigin(origin);
  const { written } = origin;
  const text = written === SECRET ? written : dump(written, { flowLevel: 0, lineWidth: -1, skipInvalid: true }).trim();
  return `${describeOrigin(origin)}: ${text}`;
}

export function deniedLines(denied: readonly Denied[]): Line[] {
  return denied.map(({ verb, kind, namespace }) =>
    line("warn", `! not read: there is no permission to ${verb} ${kind} objects${namespace ? ` in ${namespace}` : ""}`),
  );
}
