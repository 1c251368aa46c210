import * as pulumi from "@pulumi/pulumi";
import { Cluster, connect, loadConnection } from "../core/kube";
import { hasUnknown, UNKNOWN, UserError } from "../core/model";
import type { Access, JsonObject, Settings } from "../core/model";
import { combine, misspeltKinds, parseSettings, parseStackConfig, settingNames, unknownKey } from "../core/rules";
import type { Effective } from "../core/rules";
import { isMocked } from "./mocks";
import type { Resolver } from "./resolver";

/** Pulumi prints a RunError without a stack. */
export function toRunError(error: unknown): unknown {
  return error instanceof UserError ? new pulumi.RunError(error.message) : error;
}

/** Left out of Pulumi's types. An inline program has no environment variable to read this from. */
const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret(this: void, key: string): boolean };

const warned = new Set<string>();

function withWarnings(settings: Settings): Settings {
  for (const warning of misspeltKinds(settings.rules).filter((text) => !warned.has(text))) {
    warned.add(warning);
    void pulumi.log.warn(warning);
  }
  return settings;
}

let parsed: { text: string; settings: Settings } | undefined;

/** Read here and passed on as inputs: before CLI 3.139, a dynamic provider gets no stack config. */
export function stackSettings(): Settings {
  const config = pulumi.runtime.allConfig();
  const text = JSON.stringify(config);
  try {
    if (parsed?.text !== text) {
      const secretKeys = Object.keys(config).filter(isConfigSecret);
      const settings = parseStackConfig(config, secretKeys);
      parsed = { text, settings: secretKeys.includes("kubesteady:rules") ? settings : withWarnings(settings) };
    }
    return parsed.settings;
  } catch (error) {
    throw toRunError(error);
  }
}

/** These may come from other resources, and so be unknown in a preview. */
const MAY_BE_UNKNOWN = ["kubeconfig", "context", "namespace"];

const secretsIn = new WeakMap<Settings, string[]>();

/** Which of the settings that `ownSettings` gave are secret. A kubeconfig always is, and a namespace never. */
export function secretSettings(...layers: Settings[]): string[] {
  const names = new Set(layers.flatMap((settings) => secretsIn.get(settings) ?? []));
  return [...names].filter((name) => name !== "kubeconfig" && name !== "namespace");
}

/** The settings among a resource's args. `others` are the names of its other args. */
export async function ownSettings(args: object, others: readonly string[], resolver: Resolver): Promise<Settings> {
  const given = Object.entries(args).filter(([name]) => !others.includes(name));
  const stray = given.find(([name]) => !settingNames().includes(name));
  if (stray) throw new UserError(`${stray[0]}: ${unknownKey(stray[0], [...others, ...settingNames()])}`);
  const { value, secrets } = await resolver.resolve(Object.fromEntries(given), "args");
  const raw = value as JsonObject;
  const unknown = Object.keys(raw).find((name) => hasUnknown(raw[name]) && !MAY_BE_UNKNOWN.includes(name));
  if (unknown)
    throw new UserError(`${unknown} is not known during a preview, and the plan depends on it. Give it a plain value.`);
  // Some cluster providers give their kubeconfig as an object.
  if (typeof raw.kubeconfig === "object")
    raw.kubeconfig = hasUnknown(raw.kubeconfig) ? UNKNOWN : JSON.stringify(raw.kubeconfig);
  const secretNames = secrets.map(([name]) => `${name}`);
  const settings = parseSettings(raw, "", secretNames);
  secretsIn.set(settings, secretNames);
  return secretNames.includes("rules") ? settings : withWarnings(settings);
}

/** The stack's settings and a resource's own, with its Provider's between them, as two layers again. */
export function underProvider(stack: Settings, provider: Settings | undefined, own: Settings): [Settings, Settings] {
  if (!provider) return [stack, own];
  const combined = Object.entries(combine(provider, own));
  const given = (name: string) => [provider, own].some((layer) => layer[name as keyof Settings] !== undefined);
  // The stack's context is a name in the stack's kubeconfig, and means nothing in another.
  const { context, ...withoutContext } = stack;
  const otherKubeconfig = provider.kubeconfig !== undefined && provider.kubeconfig !== stack.kubeconfig;
  return [otherKubeconfig ? withoutContext : stack, Object.fromEntries(combined.filter(([name]) => given(name)))];
}

/** Where a resource's objects go. */
export class Destination {
  readonly settings: Effective;
  /** Under Pulumi's mocks: no kubeconfig is read, and no cluster is asked. */
  readonly offline = isMocked();
  private readonly access?: Access;

  constructor(...layers: Settings[]) {
    this.settings = combine(...layers);
    const { kubeconfig, context } = this.settings;
    this.access = kubeconfig === UNKNOWN || context === UNKNOWN ? undefined : { kubeconfig, context };
  }

  /** The namespace of objects that name none. */
  namespace(): string {
    if (this.offline) return this.settings.namespace ?? "default";
    return this.settings.namespace ?? (this.access ? loadConnection(this.access).namespace : UNKNOWN);
  }

  /** Undefined while the kubeconfig is unknown, and when offline. */
  cluster(): Cluster | undefined {
    return this.access && !this.offline ? new Cluster(connect(this.access)) : undefined;
  }
}
