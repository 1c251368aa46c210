import * as pulumi from "@pulumi/pulumi";
import { isObject, UserError } from "../../core/model";

const inputs: pulumi.Input<unknown>[] = [];
const TOKEN = /kubesteady-token-(\d+)-end/;

/**
 * A string that stands for an Output in a cdk8s chart, alone or inside a longer string. The Output's value takes its
 * place when the chart is deployed, and a secret stays secret. Do not encode or hash it.
 */
export function token(value: pulumi.Input<string | number | boolean>): string {
  return `kubesteady-token-${inputs.push(value) - 1}-end`;
}

/** Puts Outputs where their tokens stand. */
export function fillTokens(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(fillTokens);
  if (isObject(value)) {
    if (Object.keys(value).some((key) => TOKEN.test(key)))
      throw new UserError("A token stands in a key. Tokens work only in values.");
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fillTokens(item)]));
  }
  if (typeof value !== "string" || !TOKEN.test(value)) return value;
  const parts = value
    .split(TOKEN)
    .map((part, index) => (index % 2 === 1 ? inputs[Number(part)] : part))
    .filter((part) => part !== "");
  // Alone, it keeps its type.
  return parts.length === 1 ? pulumi.output(parts[0]) : pulumi.concat(...parts);
}
