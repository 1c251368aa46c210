// Finds and reads the cluster that each @pulumi/kubernetes resource deploys to. Nothing here writes.
import { openSession } from "../../core/kube";
import type { ClusterSession, Reading } from "../../core/kube";
import { UserError } from "../../core/model";
import type { JsonObject, Ref } from "../../core/model";
import type { StackConfig } from "../../provider/engine/host";
import { unwrap } from "./resource";
import type { PulumiKubernetesResource } from "./resource";

/** `urn::id`, where the id is not known yet for a provider that is new. */
const providerUrn = ({ provider = "" }: PulumiKubernetesResource) => provider.slice(0, provider.lastIndexOf("::"));

const usesDefaultProvider = (resource: PulumiKubernetesResource) =>
  /^$|::default(_[\w.]+)?$/.test(providerUrn(resource));

export class ProviderSessions {
  private readonly connected = new Map<string, ClusterSession>();
  private readonly providers: Map<string, PulumiKubernetesResource>;

  /** `resources` has the stack's providers. Of two with one URN, the later counts. */
  constructor(
    resources: readonly PulumiKubernetesResource[],
    private readonly config: StackConfig,
  ) {
    const providers = resources.filter(({ type }) => type === "pulumi:providers:kubernetes");
    this.providers = new Map(providers.map((provider) => [provider.urn, provider]));
  }

  /** False for a provider that is new, and whose settings are secret or not known yet. */
  knows(resource: PulumiKubernetesResource): boolean {
    return usesDefaultProvider(resource) || this.providers.has(providerUrn(resource));
  }

  /** A setting of the resource's provider. The default provider takes today's stack config. */
  private setting(resource: PulumiKubernetesResource, name: string): string | undefined {
    const configured = usesDefaultProvider(resource) ? this.config[`kubernetes:${name}`]?.value : undefined;
    const value = configured ?? (unwrap(this.providers.get(providerUrn(resource))?.inputs ?? {}) as JsonObject)[name];
    return value ? `${value}` : undefined;
  }

  /** Its provider writes files, and no cluster. */
  onlyRenders(resource: PulumiKubernetesResource): boolean {
    return this.setting(resource, "renderYamlToDirectory") !== undefined;
  }

  of(resource: PulumiKubernetesResource): ClusterSession {
    if (this.setting(resource, "cluster")) {
      throw new UserError(
        `The provider of ${resource.urn} sets \`cluster\`, which kubesteady cannot follow. Give it a \`context\` instead.`,
      );
    }
    const access = { kubeconfig: this.setting(resource, "kubeconfig"), context: this.setting(resource, "context") };
    const key = JSON.stringify(access);
    const session = this.connected.get(key) ?? openSession(access);
    this.connected.set(key, session);
    return session;
  }

  async read(resource: PulumiKubernetesResource, ref: Ref): Promise<Reading> {
    return this.of(resource).reader.get(ref);
  }

  /** The address of a resource's server, if the resources that were read are on several. */
  distinguish(resource: PulumiKubernetesResource): string | undefined {
    const servers = new Set([...this.connected.values()].map(({ cluster }) => cluster.client.id.server));
    return servers.size > 1 ? this.of(resource).cluster.client.id.server : undefined;
  }
}
