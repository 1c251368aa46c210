// The benchmark's objects, for each tool.
import type { JsonObject, KubeDocument, Rule } from "../core/model";

/** A quarter each of Deployments, Services, ConfigMaps and ServiceAccounts. The first `changed` Deployments differ. */
export function makeObjects(count: number, namespace: string, changed = 0): KubeDocument[] {
  return Array.from({ length: count / 4 }, (_, index): KubeDocument[] => {
    const labels = { app: `app-${index}` };
    const metadata = { name: `app-${index}`, namespace, labels };
    const container = {
      name: "app",
      image: index < changed ? "nginx:1.28" : "nginx:1.27",
      env: [{ name: "LOG", value: "info" }],
    };
    const spec = {
      replicas: 1,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [container] } },
    };
    return [
      { apiVersion: "apps/v1", kind: "Deployment", metadata, spec },
      { apiVersion: "v1", kind: "Service", metadata, spec: { selector: labels, ports: [{ port: 80 }] } },
      { apiVersion: "v1", kind: "ConfigMap", metadata, data: { key: "value" } },
      { apiVersion: "v1", kind: "ServiceAccount", metadata },
    ];
  }).flat();
}

export function makeConfigMaps(count: number, namespace: string, prefix = "app"): KubeDocument[] {
  return Array.from({ length: count }, (_, index) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: `${prefix}-${index}`, namespace },
    data: { key: "value" },
  }));
}

/** Rules of each sort: by name, by a glob, by kind, and for every object. */
export function makeRules(count: number): Rule[] {
  return Array.from({ length: count / 4 }, (_, index): Rule[] => [
    { match: { kind: "Deployment", name: `app-${index}` }, fields: ["spec.replicas"] },
    { match: { name: `*-${index}*` }, labels: [`^team-${index}\\.example\\.com/`] },
    { match: { kind: "ConfigMap" }, fields: [`data.generated-${index}`] },
    { annotations: [`^tool-${index}\\.example\\.com/`] },
  ]).flat();
}

/** The same objects as the Kubernetes provider's typed resources, in Terraform's JSON syntax. */
export function terraformConfig(count: number, namespace: string): JsonObject {
  const labels = { app: "app-${count.index}" };
  const resource = (fields: JsonObject) => ({
    all: { count: count / 4, metadata: { name: labels.app, namespace, labels }, ...fields },
  });
  const container = { name: "app", image: "nginx:1.27", env: { name: "LOG", value: "info" } };
  return {
    terraform: { required_providers: { kubernetes: { source: "registry.terraform.io/hashicorp/kubernetes" } } },
    resource: {
      kubernetes_deployment_v1: resource({
        wait_for_rollout: false,
        spec: {
          replicas: 1,
          selector: { match_labels: labels },
          template: { metadata: { labels }, spec: { container } },
        },
      }),
      kubernetes_service_v1: resource({ spec: { selector: labels, port: { port: 80 } } }),
      kubernetes_config_map_v1: resource({ data: { key: "value" } }),
      kubernetes_service_account_v1: resource({}),
    },
  };
}
