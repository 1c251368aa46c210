import * as pulumi from "@pulumi/pulumi";
import {
  Cluster,
  combine,
  connect,
  hasUnknown,
  loadConnection,
  parseSettings,
  parseStackConfig,
  SETTING_NAMES,
  UNKNOWN,
  unknownKey,
  UserError,
} from "../core";
import type { Access, Effective, JsonObject, Settings } from "../core";
import type { Resolver } from "./resolver";

/** Pulumi prints a RunError without a stack. */
export function toRunError(error: unknown): unknown {
  return error instanceof UserError ? new pulumi.RunError(error.message) : error;
}

let parsed: { text: string; settings: Settings } | undefined;

/** Read here and passed on as inputs: before CLI 3.139, a dynamic provider gets no stack config. */
export function stackSettings(): Settings {
  const config = pulumi.runtime.allConfig();
  const text = JSON.stringify(config);
  try {
    const secretKeys = JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS ?? "[]") as string[] | null;
    if (parsed?.text !== text) parsed = { text, settings: parseStackConfig(config, secretKeys ?? []) };
    return parsed.settings;
  } catch (error) {
    throw toRunError(error);
  }
}

/** These may come from other resources, and so be unknown in a preview. */
const MAY_BE_UNKNOWN = ["kubeconfig", "context", "namespace"];

/** The settings among a resource's args. `others` are the names of its other args. */
export async function ownSettings(args: object, others: readonly string[], resolver: Resolver): Promise<Settings> {
  const given = Object.entries(args).filter(([name]) => !others.includes(name));
  const stray = given.find(([name]) => !SETTING_NAMES.includes(name));
  if (stray) throw new UserError(`${stray[0]}: ${unknownKey(stray[0], [...others, ...SETTING_NAMES])}`);
  const { value, secrets } = await resolver.resolve(Object.fromEntries(given), "args");
  const raw = value as JsonObject;
  const unknown = Object.keys(raw).find((name) => hasUnknown(raw[name]) && !MAY_BE_UNKNOWN.includes(name));
  if (unknown)
    throw new UserError(`${unknown} is not known during a preview, and the plan depends on it. Give it a plain value.`);
  // Some cluster providers give their kubeconfig as an object.
  if (typeof raw.kubeconfig === "object")
    raw.kubeconfig = hasUnknown(raw.kubeconfig) ? UNKNOWN : JSON.stringify(raw.kubeconfig);
  return parseSettings(
    raw,
    "",
    secrets.map(([name]) => `${name}`),
  );
}

/** Where a resource's objects go. */
export class Destination {
  readonly settings: Effective;
  private readonly access?: Access;

  constructor(...layers: Settings[]) {
    this.settings = combine(...layers);
    const { kubeconfig, context } = this.settings;
    this.access = kubeconfig === UNKNOWN || context === UNKNOWN ? undefined : { kubeconfig, context };
  }

  /** The namespace of objects that name none. */
  namespace(): string {
    return this.settings.namespace ?? (this.access ? loadConnection(this.access).namespace : UNKNOWN);
  }

  /** Undefined while the kubeconfig is unknown. */
  cluster(): Cluster | undefined {
    return this.access && new Cluster(connect(this.access));
  }
}
