import * as pulumi from "@pulumi/pulumi";
import * as k8s from "kubesteady/k8s";

export class WebApp extends pulumi.ComponentResource {
  readonly address: pulumi.Output<string>;

  constructor(name: string, image: string, opts?: pulumi.ComponentResourceOptions) {
    super("example:index:WebApp", name, {}, opts);
    const labels = { app: name };
    const containers = [{ name: "app", image, resources: { limits: { memory: "128Mi" } } }];
    new k8s.apps.v1.Deployment(
      name,
      {
        metadata: { name },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
      },
      { parent: this },
    );
    const service = new k8s.core.v1.Service(
      name,
      { metadata: { name }, spec: { selector: labels, ports: [{ port: 80 }] } },
      { parent: this },
    );
    this.address = pulumi.interpolate`http://${service.spec.clusterIP}:${service.spec.ports[0].port}`;
    this.registerOutputs();
  }
}

export const address = new WebApp("shop", "nginx:1.27").address;
