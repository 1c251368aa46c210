import type { Settings } from "../model/settings";

/** What parsing adds to settings, so that it stays with them wherever they go. */
export interface Parsed extends Settings {
  /** The lists of rules that are secret, so that no plan may quote them. */
  readonly secretRules?: readonly string[];
}

const DEFAULTS = {
  secretRules: [],
  ignoreAnnotations: [],
  ignoreLabels: [],
  rules: [],
  revertManagers: [],
  handedOver: [],
  undeclared: "report",
  onDrift: "revert",
  onFailure: "keep",
  builtinRules: true,
  restartOnConfigChange: false,
  adopt: false,
  wait: true,
  timeout: 600,
  stableFor: 10,
  giveUpAfter: 60,
} satisfies Parsed;

export type Effective = Settings & Required<Pick<Parsed, keyof typeof DEFAULTS>>;

/** Lists add to those of earlier layers; other values override them. */
export function combine(...layers: Settings[]): Effective {
  const result: Record<string, unknown> = { ...DEFAULTS };
  for (const [name, value] of layers.flatMap((layer) => Object.entries(layer))) {
    if (value !== undefined) result[name] = Array.isArray(value) ? [...(result[name] as unknown[]), ...value] : value;
  }
  return result as unknown as Effective;
}
