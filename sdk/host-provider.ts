import * as pulumi from "@pulumi/pulumi";
import { currentRun } from "./registrations";
import { skipTransformations } from "./transformations";

/** The Pulumi package that runs every dynamic provider. */
const HOST = "pulumi-nodejs";

/**
 * Takes the name of the default provider, and so its URN. A stack that turns default providers off, or on again, then
 * keeps one provider process, which has to see both the resources that come and those that go.
 */
class HostProvider extends pulumi.ProviderResource {
  constructor() {
    super(HOST, "default", {}, { transformations: [skipTransformations] });
  }
}

const hostsByRun = new WeakMap<object, HostProvider>();

/** The explicit provider that our resources need where `pulumi:disable-default-providers` forbids the default one. */
export function explicitHost(): pulumi.ProviderResource | undefined {
  const disabled = new pulumi.Config("pulumi").get("disable-default-providers") ?? "";
  if (!["*", HOST].some((name) => disabled.includes(`"${name}"`))) return undefined;
  if (!hostsByRun.has(currentRun())) hostsByRun.set(currentRun(), new HostProvider());
  return hostsByRun.get(currentRun());
}
