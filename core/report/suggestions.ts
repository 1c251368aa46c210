import { dump } from "js-yaml";
import type { Offer, Suggestion } from "../model/plan";

function entryOf(suggestion: Suggestion): [string, unknown] {
  return "rule" in suggestion
    ? ["kubesteady:rules", suggestion.rule]
    : (Object.entries(suggestion).map(([key, value]) => [`kubesteady:${key}`, value])[0] as [string, unknown]);
}

/** One line of stack config. */
export function inlineSuggestion(suggestion: Suggestion): string {
  const [key, value] = entryOf(suggestion);
  return `${key}: ${dump([value], { flowLevel: 0, lineWidth: -1, forceQuotes: typeof value === "string", skipInvalid: true }).trim()}`;
}

export function offerText(offer: Offer): string {
  return "rule" in offer
    ? `to leave this for the next rollout, and restart nothing now: ${inlineSuggestion(offer)}`
    : "to restart a workload when a value that it reads changes: kubesteady:restartOnConfigChange: true";
}

/** Stack config that covers them all. */
export function suggestedConfig(suggestions: readonly Suggestion[]): string {
  const config: Record<string, unknown[]> = {};
  for (const suggestion of new Map(suggestions.map((item) => [JSON.stringify(item), item])).values()) {
    const [key, value] = entryOf(suggestion);
    (config[key] ??= []).push(value);
  }
  return dump({ config }, { flowLevel: 4, lineWidth: -1, skipInvalid: true });
}
